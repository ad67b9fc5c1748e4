"""What waits for a person: held calls, disputes, things to verify, obligations and plans."""
