"""Check labels, probabilities and weights once; walk a big matrix in blocks."""
