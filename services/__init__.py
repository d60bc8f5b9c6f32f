"""Self-hosted access control that knows the browser."""
