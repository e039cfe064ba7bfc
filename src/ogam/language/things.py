"""Everyday things."""

COLOURS = frozenset(["black", "white", "red", "green", "blue", "yellow", "brown", "grey"])
