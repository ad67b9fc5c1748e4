"""Beliefs and their assertions: changing, loading and explaining them."""
