"""The stored format of control records."""
