"""The ogam command."""
