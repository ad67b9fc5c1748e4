"""What a reply is held to: beliefs, tool results and passages, in one form. No I/O."""
