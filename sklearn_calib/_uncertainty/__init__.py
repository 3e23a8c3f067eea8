"""Tell miscalibration from noise: intervals, tests and comparisons."""
