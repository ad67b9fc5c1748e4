"""Local models and the optional remote judge."""
