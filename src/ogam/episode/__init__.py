"""One supervised episode, from request to outcome."""
