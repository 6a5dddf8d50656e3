"""Choosing a clustering from the summary: terrain, candidates, sources, verdict, noise."""
