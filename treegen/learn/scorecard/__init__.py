"""`--algorithm scorecard`: a sum of small trees, most of which read one column."""
