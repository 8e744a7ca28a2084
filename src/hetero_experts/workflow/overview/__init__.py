"""What a graph holds and what training will take, before anything is trained."""
