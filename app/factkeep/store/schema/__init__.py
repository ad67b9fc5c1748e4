"""The stored format. Any change here needs a migration."""
