"""ID3 and C4.5: one branch for each category."""
