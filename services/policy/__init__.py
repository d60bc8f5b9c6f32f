"""Sessions, enrolment, decisions from memory, and administration."""
