"""Measurements of the product's own code. Run them alone on the machine."""
