"""The parts of `timing.py`."""
