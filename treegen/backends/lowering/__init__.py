"""Names, literals, conditions and statements, in a form that every target can spell."""
