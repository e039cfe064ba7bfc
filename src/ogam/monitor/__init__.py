"""Signal courses, their alignment with successful runs, and the calibrated stop rule."""
