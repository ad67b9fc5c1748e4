"""Retention evals and policy backtests."""
