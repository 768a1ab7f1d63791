"""`show --test`: a model's views, with its figures on other rows."""
