"""The stored format of import records."""
