"""Metrics and curves: mathematics on arrays, unaware of estimators and plots."""
