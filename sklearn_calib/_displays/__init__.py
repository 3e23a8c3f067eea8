"""Draw computed curves. matplotlib is imported on first use."""
