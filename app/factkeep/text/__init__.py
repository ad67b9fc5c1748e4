"""Reading text: sentences, assertions, subjects and values. No I/O."""
