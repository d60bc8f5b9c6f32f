"""Kafka, PostgreSQL, the four services and the demo, as real processes on loopback."""
