"""A candidate policy, tried on past traffic."""
