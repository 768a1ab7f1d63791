"""Accuracy, ranking, calibration and error, each computed from tallies."""
