"""A policy in another process or on another machine, over openpi's websocket protocol."""
