"""The chain of changes, and its verification."""
