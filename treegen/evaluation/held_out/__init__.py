"""Figures for a model on rows that it did not learn from: `treegen evaluate`."""
