"""The same tests, with answers and counts from new rows: `treegen refit`."""
