"""Beliefs, sources, the resolution rule and policy. No I/O."""
