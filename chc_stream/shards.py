"""Joining states that were learned from different parts of the data."""

from dataclasses import astuple, replace
from functools import reduce

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.inputs.scaling import Scaling
from chc_stream.inputs.space import Space
from chc_stream.state import State
from chc_stream.summary.sub_clusters import SubClusters


def _reordered(values: Floats, own: Space, common: Space, fill: float = 0) -> Floats:
    """Put the columns in the common order."""
    names, features = own.features.names, common.features
    features.check(names)
    if common.width != features.width:  # places on the globe, whatever the order of the names
        if names[own.metric.longitude_first] != features.names[common.metric.longitude_first]:
            raise ValueError(f"the models differ on which of {names} is the latitude")
        return values
    if features.names == names and values.shape[-1] == common.width:
        return values
    result = np.full((*values.shape[:-1], common.width), fill, float)
    result[..., [features.column[name] for name in names]] = values[..., : len(names)]
    return result


def _is_prepared_alike(a: Space, b: Space) -> bool:
    if a.preparation and b.preparation and a.features.names == b.features.names:
        return np.array_equal(astuple(a.preparation), astuple(b.preparation))
    return a.preparation is b.preparation


def join(empty: State, shards: list[State]) -> State:
    """Fill an empty state. Without clock times, the shards fade as if they had ended together."""
    space = replace(shards[0].space, scaling=empty.space.scaling)
    for shard in shards:
        if not _is_prepared_alike(shard.space, shards[0].space):
            raise ValueError("the models were prepared for different tables by chc cluster")
        space = space.including(shard.space.features.names, shard.space.time_kind)
    scalings = [
        Scaling(
            _reordered(own.scales, shard.space, space, 1),
            _reordered(own.origin, shard.space, space),
            _reordered(own.sums, shard.space, space),
            _reordered(own.squares, shard.space, space),
            own.count,
        )
        for shard in shards
        if (own := shard.space.scaling)
    ]
    if scalings:
        space = replace(space, scaling=reduce(Scaling.merge, scalings).update())

    n_seen = sum(shard.summary.n_seen for shard in shards)
    now = n_seen, float(np.fmax.reduce([shard.summary.now[1] for shard in shards]))
    tables: list[SubClusters] = []
    before = 0
    for i, shard in enumerate(shards):
        table, (count, time) = shard.summary.table, shard.summary.now
        table = replace(
            table,
            leaders=_reordered(table.leaders, shard.space, space),
            offsets=_reordered(table.offsets, shard.space, space),
            examples=table.examples + before,
            first_seen=table.first_seen + np.array([before, 0]),
            last_seen=table.last_seen + np.array([n_seen - count, 0]),
        ).fade(float(shard.summary.fading.decay((n_seen, time), now)))
        if space.scaling:
            table = table.rescale(scalings[i].scales / space.scaling.scales)
        tables.append(table)
        before += count

    state = empty.with_space(space)
    summary = replace(state.summary, now=now, flushed_at=now)
    summary = summary.merge_shards(SubClusters.stack(tables), [shard.summary for shard in shards])
    return replace(state, summary=summary).checkpoint(flush=True)
