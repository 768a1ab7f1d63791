"""Whether new rows still suit a tree: `treegen drift`."""
