"""A table inside each engine: its columns, and the rows of a query as Arrow arrays."""
