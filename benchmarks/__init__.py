"""Measurements of speed, memory and accuracy. Run each from the project folder, with ``-m``."""
