"""The record of each exchange, with its marks, audits and statistics."""
