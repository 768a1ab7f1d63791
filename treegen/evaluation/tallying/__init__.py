"""Running a model over rows, in batches or inside an engine, and summing them."""
