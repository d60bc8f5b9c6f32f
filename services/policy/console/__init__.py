"""The web console, on the admin port."""
