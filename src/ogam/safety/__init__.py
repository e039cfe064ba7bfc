"""The gate between a policy's actions and the arm."""
