"""Competitive hierarchical clustering and the DSV evaluator, as the papers give them.

Start reading at `chc_ref.algorithm`, and go on to `chc_ref.online`. A comment that begins
with "§" names a section of the paper; one that begins with "Our reading" fills a gap in it.
"""

from chc_ref import dsv, evidence, indices, scores, steps
from chc_ref.algorithm import cluster, trace
from chc_ref.online import Online
from chc_ref.result import Result

__all__ = ["Online", "Result", "cluster", "dsv", "evidence", "indices", "scores", "steps", "trace"]
