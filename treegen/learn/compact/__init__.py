"""The default learner: a search for a small, accurate tree of two-way splits."""
