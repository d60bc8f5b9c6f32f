"""The policy file and the rule that it feeds. Nothing here does I/O or needs a server."""
