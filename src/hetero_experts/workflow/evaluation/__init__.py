"""Predictions, their scores, and what a trained model makes use of."""
