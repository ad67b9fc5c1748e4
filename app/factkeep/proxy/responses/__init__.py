"""Histories that the upstream keeps, for the Responses API."""
