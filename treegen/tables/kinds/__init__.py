"""Deciding what a column holds, from how its cells are spelled."""
