"""Outline any document, write from an outline, and check one against the other."""
