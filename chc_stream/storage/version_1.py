"""The migration from format version 1."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import padded
from chc_stream.rules import upkeep
from chc_stream.rules.automatic import AutomaticChoice
from chc_stream.state import State
from chc_stream.storage.layout import ARRAYS, Saved
from chc_stream.summary.fixed import FixedRadius
from chc_stream.summary.folding import Folding


def upgraded(old: Saved) -> Saved:
    """Rename the parts, and supply those that version 1 lacked."""
    header, ids, owners = old["header"], old["table_ids"], old["window_owners"]
    n_seen, parameters, no_time = header["n_seen"], header["parameters"], np.full(len(ids), np.nan)
    centers = old["ledger_centers"]
    if parameters["sparse"]:  # it may have widened since the last commit
        centers = padded(centers, old["table_leaders"].shape[1])
    return {
        **{
            f"{group}_{name}": np.empty(0)
            for group in ("watch", "scaling")
            for name in ARRAYS[group]
        },
        **{name.replace("ledger", "clusters"): array for name, array in old.items()},
        "header": {
            **header,
            "time_kind": None,
            "now": [n_seen, None],
            "settled_at": [n_seen - len(owners), None],
            "cap": parameters["max_sub_clusters"] or (10_000 if parameters["eps"] else 1500),
            "next_time": None,
            "labelled_at": [header["labelled_at"], None],
            "chosen_at": [header["labelled_at"], None],
            "chosen_weight": float(old["ledger_counts"].sum()),
            "ready_at": 0,
            "events": [[*event, None] for event in header["events"]],
        },
        "table_radii": np.full(len(ids), float(header["radius"])),
        "table_sizes": old["table_hits"],
        "table_first_seen": np.c_[ids + 1.0, no_time],  # not recorded; it was no earlier than this
        "table_last_seen": np.c_[old["table_last_seen"], no_time],
        "window_times": np.full(len(owners), np.nan),
        "clusters_centers": centers,
        "watch_strays": np.empty((0, 0)),
        "taken": owners[:0],
        "used": owners[:0],
    }


def resumed(state: State) -> State:
    """Finish the migration, where it needs the summary at work."""
    summary = state.summary
    if isinstance(summary, Folding) and summary.window:
        # Version 1 had one radius for all, so its window reads as that of a fixed radius.
        table = FixedRadius(
            cap=summary.cap, window_size=summary.window_size, fading=summary.fading,
            settled=summary.settled, settled_at=summary.settled_at, window=summary.window,
            now=summary.now, next_id=summary.next_id, eps=summary.radius, reach=0,
        ).table  # fmt: skip
        next_id = summary.next_id + len(table) - len(summary.settled)
        summary = replace(
            summary, settled=table, settled_at=summary.now, window=(), next_id=next_id
        )
    commit = state.commit
    if isinstance(state.rule, AutomaticChoice) and summary.n_seen:
        # The clusters stay as they were until more is learned. One that is newer than the last
        # commit was shown under the next label, and keeps that.
        known, table = commit.clusters, summary.table
        labels, reaches = upkeep.extended(known, table)
        shown, number = state.rule.afresh(summary, commit).clusters, known.next_label
        loose = (labels < 0) & np.isin(shown.labels, known.labels)
        labels[loose], reaches[loose] = shown.labels[loose], shown.reaches[loose]
        for label in np.setdiff1d(shown.labels, np.r_[known.labels, -1]).tolist():
            rows = shown.labels == label
            if np.average(labels[rows] < 0, weights=table.counts[rows]) > 0.5:
                labels[rows], reaches[rows], number = number, shown.reaches[rows], number + 1
        known = replace(known.moved(summary.now, table, labels, reaches), next_label=number)
        commit = replace(commit, clusters=known, chosen_at=summary.now)
    return replace(state, summary=summary, commit=commit)
