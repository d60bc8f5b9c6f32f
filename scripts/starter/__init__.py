"""Rebuilds what the wheel ships in services/learning/starter."""
