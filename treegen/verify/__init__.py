"""Running generated code, and comparing it with the interpreter."""
