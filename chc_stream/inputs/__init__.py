"""Dicts, arrays and frames become checked points."""
