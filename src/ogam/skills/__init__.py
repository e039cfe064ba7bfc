"""Scripted manipulation."""
