"""LIBERO, its scripted experts and the training of the bundled policy."""
