"""Gather findings as typed records, and put them into words and a page."""
