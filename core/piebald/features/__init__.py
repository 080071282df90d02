"""Embeddings, keypoints, model weights and the device they run on."""
