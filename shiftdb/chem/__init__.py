"""Molecules as shiftdb sees them: identity, bonds, stereochemistry and symmetry."""
