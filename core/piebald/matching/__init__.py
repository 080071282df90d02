"""Shortlist, verify, fuse, threshold, group and audit."""
