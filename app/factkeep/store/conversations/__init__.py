"""What one request of a conversation leaves for the next."""
