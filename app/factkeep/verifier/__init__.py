"""Decides what is wrong with a reply. No I/O: models are reached through the protocols in `checker`."""
