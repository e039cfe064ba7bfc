"""Test suites and their runner."""
