"""Warnings about a given `eps` that does not suit the data."""

from collections.abc import Iterator

from chc_stream.summary import Summary

ENOUGH_POINTS = 300
LEAVE_OUT = "Leave eps out to have the radius chosen from the data."


def advice(summary: Summary) -> Iterator[tuple[str, str]]:
    """Yield (kind, message). A model gives each kind once."""
    if summary.automatic:
        return
    eps, table = f"eps={summary.radius:g}", summary.table()
    opened = table.ids[-1] + 1
    if summary.n_seen >= ENOUGH_POINTS:
        if opened > 0.9 * summary.n_seen:
            yield "eps", f"{eps} is so small that nearly every point leads. {LEAVE_OUT}"
        elif opened == 1 and table.variances[0] > 0:
            yield "eps", f"{eps} is so large that one point leads all the others. {LEAVE_OUT}"
    if summary.n_evicted:
        yield (
            "cap",
            f"The summary reached its cap of {summary.cap:,} sub-clusters, so the lightest "
            "retire from now on. Raise max_sub_clusters or eps to keep them.",
        )
