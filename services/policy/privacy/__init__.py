"""What Kenward owes the people whose data it holds: export, erasure and retention."""
