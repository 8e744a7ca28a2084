"""Training loops, embeddings and metrics."""
