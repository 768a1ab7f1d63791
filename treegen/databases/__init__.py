"""Tables that live in an engine, and learning from tables that are past the budget."""
