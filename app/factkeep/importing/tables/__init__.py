"""Rows, as beliefs."""
