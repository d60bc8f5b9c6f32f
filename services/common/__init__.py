"""What the services share. Nothing here imports torch."""
