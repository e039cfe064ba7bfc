"""From pixels and masks to attention shares."""
