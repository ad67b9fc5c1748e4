"""The pipeline that a request goes through, a file a stage."""
