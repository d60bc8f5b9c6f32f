"""How well the networks classify. Every model here is made by the trainer's own code."""
