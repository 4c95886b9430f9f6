"""Whether a structure fits a spectrum."""
