"""The bounded summary of a stream: leaders, sub-clusters and their links."""
