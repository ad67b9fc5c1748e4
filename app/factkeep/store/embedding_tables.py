"""The stored format of embedding records."""
