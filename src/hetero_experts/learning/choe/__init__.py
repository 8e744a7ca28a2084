"""CHoE's steps: feature banks, pre-training, routing and prompt tuning."""
