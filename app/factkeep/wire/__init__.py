"""OpenAI formats and server-sent events, to and from neutral types. No I/O."""
