"""Connections, transactions and the spool, on SQLite or PostgreSQL; and Redis."""
