"""From a raw 13C spectrum to its peaks."""
