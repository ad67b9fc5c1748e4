"""The remote judge's part in a verdict: what it is shown, what it may answer, and what follows from that."""
