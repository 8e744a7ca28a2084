"""CHoE: Cross-Domain Heterogeneous Graph Prompt Learning via Structure-Conditioned Experts."""
