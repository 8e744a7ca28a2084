"""A backbone and a head, trained on nodes or on links."""
