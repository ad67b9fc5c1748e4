"""Builds the checker's adapter from the corpus. Nothing here is installed with the package."""
