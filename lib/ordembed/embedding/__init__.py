"""Formulation F1: coordinates from comparisons alone."""
