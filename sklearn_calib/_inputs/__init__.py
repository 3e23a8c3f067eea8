"""Check labels, scores and weights, and bring any layout of them to rows."""
