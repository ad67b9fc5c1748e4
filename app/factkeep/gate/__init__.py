"""Whether a call that cannot be undone may go. No I/O."""
