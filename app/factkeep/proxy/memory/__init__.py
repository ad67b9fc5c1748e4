"""Stores what exchanges teach, and reads it for the next."""
