"""What the detector and the trainer share: attributes and the models over them."""
