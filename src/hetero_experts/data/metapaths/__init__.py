"""Meta-paths: their steps, their sizes, and the views that CHoE has of them."""
