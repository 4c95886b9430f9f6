"""Readers of the files that users bring, one module for each format."""
