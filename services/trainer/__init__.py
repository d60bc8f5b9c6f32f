"""Examples in, a better model out, or none."""
