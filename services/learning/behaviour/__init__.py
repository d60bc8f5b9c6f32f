"""How a subject moves, types and reads, and whether a session does the same."""
