"""Fit a temperature, a linear map or a threshold to plain arrays."""
