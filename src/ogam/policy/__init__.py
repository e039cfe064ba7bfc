"""The policy interface, attention capture and the bundled policy."""
