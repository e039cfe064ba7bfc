"""Overlays, animations and the HTML report."""
