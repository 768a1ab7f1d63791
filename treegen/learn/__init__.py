"""Learning a tree from typed columns."""
