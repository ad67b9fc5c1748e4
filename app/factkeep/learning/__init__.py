"""What a request teaches, and what it must not. No I/O."""
