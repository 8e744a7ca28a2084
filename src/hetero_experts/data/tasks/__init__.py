"""What is to be learned on a graph: labels or links, and their splits."""
