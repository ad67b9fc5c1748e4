"""Chooses the beliefs that go upstream, words them, and places them."""
