"""What decisions are made from: held in memory, written through one log, and followed by every replica."""
