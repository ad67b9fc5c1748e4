"""The stored format of gate records."""
