"""Who is let in, and whose request it is."""
