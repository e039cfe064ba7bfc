"""OGAM: object-grounded attention monitoring for vision-language-action policies."""
