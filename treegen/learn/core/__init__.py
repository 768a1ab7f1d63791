"""Counting and scoring, shared by every learner."""
