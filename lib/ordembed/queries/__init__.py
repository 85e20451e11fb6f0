"""Choosing which questions to ask."""
