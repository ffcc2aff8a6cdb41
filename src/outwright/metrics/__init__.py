"""Scores for outlines and texts."""
