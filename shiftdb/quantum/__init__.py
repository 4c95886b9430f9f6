"""Shifts from computed shieldings."""
