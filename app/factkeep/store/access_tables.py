"""The stored format of access records."""
