"""The stages of a guarded exchange, a file each. `run.py` lists them."""
