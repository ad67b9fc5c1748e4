"""Projects, their upstreams, and the keys and tokens that open them."""
