"""The routes that callers use, and the pipeline that their requests go through."""
