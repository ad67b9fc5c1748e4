"""Each kind of file, as blocks or as rows."""
