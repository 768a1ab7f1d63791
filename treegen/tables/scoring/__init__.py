"""Reading a table for a saved model, and writing it out with the model's answers."""
