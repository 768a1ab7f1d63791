"""A tree in; source code out."""
