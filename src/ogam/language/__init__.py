"""Scenes and the tasks known in them."""
