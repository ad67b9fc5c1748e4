"""Applies a file or folder that has been read."""
