"""Follows how each browser is used, against its subject's profile."""
