"""Fingerprints in, verdicts out."""
