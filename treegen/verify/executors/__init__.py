"""One module per target, each with an `EXECUTOR` that runs its code."""
