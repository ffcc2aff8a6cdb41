"""Checking a text against an outline."""
