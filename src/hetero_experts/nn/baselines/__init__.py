"""The layers, encoders, prompts and losses that the few-shot baselines are made of."""
