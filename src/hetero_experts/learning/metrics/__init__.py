"""Scores, decisions and calibration."""
