"""Subgoals, judging their completion, and getting back on course after a stop."""
