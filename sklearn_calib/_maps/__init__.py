"""Maps from scores to calibrated scores, and their solvers."""
