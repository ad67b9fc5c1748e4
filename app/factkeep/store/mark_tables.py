"""The stored format of mark records."""
