"""The only part that browsers reach. It is trusted with nothing."""
