"""Users' own databases."""
