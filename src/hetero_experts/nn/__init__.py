"""Networks: plain tensors in and out. Needs nothing but torch."""
