"""Executing notebooks in batches: the parts under ``ordembed.runner``."""
