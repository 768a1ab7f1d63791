"""Judging and showing a tree."""
