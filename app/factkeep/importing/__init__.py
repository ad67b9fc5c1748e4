"""Reads tables and documents into claims."""
