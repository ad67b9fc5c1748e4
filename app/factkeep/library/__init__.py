"""`factkeep.verify`: the proxy's verdict on one reply, with no server and no database."""
