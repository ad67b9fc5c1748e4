"""Headings, paragraphs and lists, as beliefs."""
