"""The safety controller node, and its links to arms."""
