"""Opening the older formats. Version 2 differs from 3 only in parts that are no longer used."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import padded
from chc_stream.choice import Constraints, choose
from chc_stream.identity import Clusters
from chc_stream.state import State
from chc_stream.storage.layout import ARRAYS, Saved
from chc_stream.summary.fixed import FixedRadius
from chc_stream.summary.folding import Folding
from chc_stream.summary.sub_clusters import NEW
from chc_stream.view import View


def from_version_1(old: Saved) -> Saved:
    """Rename the parts, and supply those that version 1 lacked."""
    header, ids, owners = old["header"], old["table_ids"], old["window_owners"]
    n_seen, parameters, no_time = header["n_seen"], header["parameters"], np.full(len(ids), np.nan)
    centers = old["ledger_centers"]
    if parameters["sparse"]:  # it may have widened since the last commit
        centers = padded(centers, old["table_leaders"].shape[1])
    return {
        **{f"scaling_{name}": np.empty(0) for name in ARRAYS["scaling"]},
        **{name.replace("ledger", "clusters"): array for name, array in old.items()},
        "header": {
            **header,
            "time_kind": None,
            "now": [n_seen, None],
            "settled_at": [n_seen - len(owners), None],
            "cap": parameters["max_sub_clusters"] or (10_000 if parameters["eps"] else 1500),
            "next_time": None,
            "labelled_at": [header["labelled_at"], None],
            "events": [[*event, None] for event in header["events"]],
        },
        "table_radii": np.full(len(ids), float(header["radius"])),
        "table_sizes": old["table_hits"],
        "table_first_seen": np.c_[ids + 1.0, no_time],  # not recorded; it was no earlier than this
        "table_last_seen": np.c_[old["table_last_seen"], no_time],
        "window_times": np.full(len(owners), np.nan),
        "clusters_centers": centers,
        "taken": owners[:0],
        "used": owners[:0],
    }


def from_version_3(old: Saved, width: int) -> Saved:
    """Supply the parts that came with version 4. `resumed` gives them their values."""
    header = old["header"]
    next_label = max(header["next_label"], int(old["used"].max(initial=-1)) + 1)
    new = {"next_choice": 1, "rest_until": 0, "margin": 1.0, "next_label": next_label}
    return {
        **old,
        "header": header | new,
        "clusters_variances": np.zeros(len(old["clusters_ids"])),
        "arrivals": np.empty((0, width)),
    }


def resumed(state: State, saved: Saved) -> State:
    """Finish the migration, where it needs the summary at work."""
    version, given = saved["header"]["version"], saved["header"]["parameters"]
    if version == 1 and isinstance(state.summary, Folding) and state.summary.window:
        state = replace(state, summary=_settled_by_one_radius(state.summary))
    if not state.n_seen or None not in (given["eps"], given["threshold"]):
        return state
    eps = state.space.metric.chord(given["eps"] or 0)
    constraints = Constraints(given["k"], given["threshold"], given["reach"], eps)
    return _with_shown_labels(state, constraints, by_first_point=version > 1)


def _settled_by_one_radius(summary: Folding) -> Folding:
    """Version 1 had one radius for all, so its window reads as that of a fixed radius."""
    table = FixedRadius(
        cap=summary.cap, window_size=summary.window_size, fading=summary.fading,
        settled=summary.settled, settled_at=summary.settled_at, window=summary.window,
        now=summary.now, next_id=summary.next_id, eps=summary.radius, reach=0,
    ).table  # fmt: skip
    next_id = summary.next_id + len(table) - len(summary.settled)
    return replace(summary, settled=table, settled_at=summary.now, window=(), next_id=next_id)


def _named_in(clusters: Clusters) -> set[int]:
    return {label for event in clusters.events for label in (event.label, *event.others)}


def _with_shown_labels(state: State, constraints: Constraints, by_first_point: bool) -> State:
    """Label the whole summary as its reads did, without an event.

    Old reads also showed the clusters that were newer than the saved ones: under the next
    number in version 1, and later under the place of their first point.
    """
    known, table = state.clusters, state.summary.table
    labels, next_label = View(state).labels_of(table), known.next_label
    groups, reaches, margin = choose(table, constraints, np.where(labels < 0, NEW, labels))
    for group in range(groups.max() + 1):
        rows = groups == group
        if np.average(labels[rows] < 0, weights=table.counts[rows]) > 0.5:
            first = int(table.first_seen[rows & (labels < 0), 0].min()) - 1
            # An ended label is in the events, unless a thousand have come since.
            is_free = by_first_point and first not in {*labels.tolist(), *_named_in(known)}
            labels[rows] = first if is_free else max(next_label, state.n_seen * by_first_point)
            next_label = max(next_label, labels.max() + 1)
        else:
            loose = rows & (labels < 0)
            labels[loose] = np.bincount(labels[rows & ~loose]).argmax()
    then, now = known.survivors(table)
    reaches[now] = np.maximum(reaches[now], known.reaches[then])
    # Any place in the stream may have been shown as a label.
    next_label = int(max(next_label, state.n_seen * by_first_point))
    clusters = replace(known, margin=margin, next_label=next_label)
    return replace(state, clusters=clusters.moved(state.summary.now, table, labels, reaches))
