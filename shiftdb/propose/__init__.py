"""Searching for the structure that a spectrum belongs to."""
