"""Episodes in bags and tables."""
