"""Metrics, baselines and statistics."""
