"""Adapters for the large VLAs. Only `catalogue` can be imported without their libraries."""
