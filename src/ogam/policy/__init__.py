"""The policy interface, attention capture, the adapters, and the policy server and its client."""
