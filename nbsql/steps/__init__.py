"""Runs each step from a source to its scores, on an engine."""
