"""The formats of stored objects, and the upgrades from each to the next."""
