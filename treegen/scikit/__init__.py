"""Working with scikit-learn, which only this package imports."""
