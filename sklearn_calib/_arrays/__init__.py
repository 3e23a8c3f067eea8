"""Array libraries, blocks, threads and row reductions. None knows of classes."""
