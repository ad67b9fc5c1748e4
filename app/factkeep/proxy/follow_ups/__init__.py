"""What an exchange leaves to follow up: promises, objections and weak points."""
