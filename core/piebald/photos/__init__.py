"""Decoding, cropping and finding animals in photos and clips."""
