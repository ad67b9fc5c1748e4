"""Held calls, and plans that a user approves in chat."""
