"""Opening the older formats. Version 2 differs from 3 only in parts that are no longer used."""

from dataclasses import fields, replace

import numpy as np

from chc_stream.arrays import padded
from chc_stream.choice import Constraints, cluster
from chc_stream.identity import Clusters
from chc_stream.paper_rule import PaperSummary
from chc_stream.predictor import Predictor
from chc_stream.state import State
from chc_stream.storage.layout import ARRAYS, Saved
from chc_stream.summary.sub_clusters import NEW
from chc_stream.summary.summary import Summary


def from_version_1(old: Saved, empty: State) -> tuple[Saved, State]:
    """Rename the parts, and supply those that version 1 lacked.

    It had one radius for all leaders even without `eps`, so return a state that can read that.
    """
    header, ids, owners = old["header"], old["table_ids"], old["window_owners"]
    n_seen, parameters, no_time = header["n_seen"], header["parameters"], np.full(len(ids), np.nan)
    centers = old["ledger_centers"]
    if parameters["sparse"]:  # it may have widened since the last commit
        centers = padded(centers, old["table_leaders"].shape[1])
    if parameters["eps"] is None:
        common = {field.name: getattr(empty.summary, field.name) for field in fields(Summary)}
        empty = replace(empty, summary=PaperSummary(**common, eps=header["radius"], reach=0))
    new = {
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
        "used": owners[:0],
    }
    return new, empty


def from_version_3(old: Saved) -> Saved:
    """Rename the parts, and supply those that came with version 4. `finish` completes them."""
    header = old["header"]
    # Version 1 did not record a first member, and merging moved the place of the last.
    examples = old["table_last_seen" if header["version"] == 1 else "table_first_seen"][:, 0] - 1
    new = {
        "categories": {},
        "longitude_first": False,
        "flushed_at": header["settled_at"],
        "next_choice": 1,
        "earliest_choice": 0,
        "margin": 1.0,
        "dimension": 1.0,
        "by_k_means": False,
        "next_label": max(header["next_label"], int(old["used"].max(initial=-1)) + 1),
    }
    return {
        **old,
        **{f"preparation_{name}": np.empty(0) for name in ARRAYS["preparation"]},
        "header": header | new,
        "table_weights": old["table_counts"],
        "table_counts": old["table_sizes"],
        "table_examples": examples.clip(0, header["now"][0]).astype(np.int64),
        "clusters_weights": old["clusters_counts"],
        "clusters_variances": np.zeros(len(old["clusters_ids"])),
        "arrivals": np.empty((0, old["table_leaders"].shape[1])),
        "n_retired": header["n_evicted"],
    }


def finish(state: State, saved: Saved, empty: State) -> State:
    """Do the part of a migration that needs the summary at work."""
    version, given, old = saved["header"]["version"], saved["header"]["parameters"], state.summary
    if version == 1 and given["eps"] is None:
        next_id = old.next_id + len(old.table) - len(old.flushed)
        summary = replace(empty.summary, flushed=old.table, next_id=next_id)
        summary = replace(summary, now=old.now, flushed_at=old.now)
        state = replace(state, summary=summary)
    if not state.n_seen or None not in (given["eps"], given["threshold"]):
        return state
    eps = state.space.metric.chord(given["eps"] or 0)
    constraints = Constraints(given["k"], given["threshold"], given["reach"], eps)
    return _with_shown_labels(state, constraints, by_first_point=version > 1)


def _named_in(clusters: Clusters) -> set[int]:
    return {label for event in clusters.events for label in (event.label, *event.others)}


def _with_shown_labels(state: State, constraints: Constraints, by_first_point: bool) -> State:
    """Label the whole summary as its reads did, without an event.

    Old reads also showed the clusters that were newer than the saved ones: under the next
    number in version 1, and later under the place of their first point.
    """
    known, table = state.clusters, state.summary.table
    labels, next_label = Predictor(state).labels_of(table), known.next_label
    groups, reaches, margin, dimension, _ = cluster(
        table, constraints, np.where(labels < 0, NEW, labels)
    )
    for group in range(groups.max() + 1):
        rows = groups == group
        if np.average(labels[rows] < 0, weights=table.weights[rows]) > 0.5:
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
    clusters = replace(known, margin=margin, dimension=dimension, next_label=next_label)
    return replace(state, clusters=clusters.on_table(state.summary.now, table, labels, reaches))
