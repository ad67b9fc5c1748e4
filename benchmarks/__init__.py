"""Measurements of what Factkeep costs. Run them with `make bench`."""
