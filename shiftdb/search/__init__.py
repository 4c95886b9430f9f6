"""Finding stored compounds by spectrum, structure or text."""
