"""Warnings about a given `eps` that does not suit the data."""

from collections.abc import Iterator

from chc_stream.summary.fixed import FixedRadius

ENOUGH_POINTS = 300
LEAVE_OUT = "Leave eps out to have the radius chosen from the data."


def advice(summary: FixedRadius, eps: float) -> Iterator[tuple[str, str]]:
    """Yield (kind, message). A model gives each kind once."""
    given, opened = f"eps={eps:g}", summary.next_id + summary.size - len(summary.settled)
    if summary.n_seen >= ENOUGH_POINTS:
        if opened > 0.9 * summary.n_seen:
            yield "eps", f"{given} is so small that nearly every point leads. {LEAVE_OUT}"
        elif opened == 1 and summary.table.variances[0] > 0:
            yield "eps", f"{given} is so large that one point leads all the others. {LEAVE_OUT}"
    if summary.n_evicted:
        yield (
            "cap",
            f"The summary reached its cap of {summary.cap:,} sub-clusters, so the lightest "
            "retire from now on. Raise max_sub_clusters or eps to keep them.",
        )
