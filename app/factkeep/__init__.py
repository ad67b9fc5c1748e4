"""Factkeep: an OpenAI-compatible proxy that holds replies to what is on record."""
