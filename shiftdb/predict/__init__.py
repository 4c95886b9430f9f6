"""From structures to shifts and their error distributions."""
