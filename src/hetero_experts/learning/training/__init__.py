"""What all training shares: the loops, weights, checkpoints and hardware."""
