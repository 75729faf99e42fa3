"""Handoffs: their format, the folder, the ref, the branch and the index."""
