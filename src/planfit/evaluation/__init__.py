"""Splits, scores, statistical tests and recovery."""
