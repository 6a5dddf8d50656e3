"""Joining summaries that were learned from different parts of the data."""

from dataclasses import replace

import numpy as np

from chc_stream.arrays import Floats
from chc_stream.inputs.features import Features
from chc_stream.leaders import Leaders
from chc_stream.links import Links
from chc_stream.sub_clusters import SubClusters
from chc_stream.summary import Summary


def _aligned(table: SubClusters, own: Features, common: Features) -> SubClusters:
    """Put the columns in the common order."""
    common.check(own.names)

    def reordered(values: Floats) -> Floats:
        result = np.zeros((len(table), common.width))
        result[:, [common.column[name] for name in own.names]] = values[:, : len(own.names)]
        return result

    return replace(table, leaders=reordered(table.leaders), offsets=reordered(table.offsets))


def join(into: Summary, features: Features, shards: list[tuple[Features, Summary]]) -> None:
    """Fill an empty summary. Under fading, the shards count as having ended together."""
    into.n_seen = sum(summary.n_seen for _, summary in shards)
    tables: list[SubClusters] = []
    links = []
    for own, summary in shards:
        table = _aligned(summary.table(), own, features)
        links.append(summary.links().moved(sum(map(len, tables)) + np.arange(len(table))))
        tables.append(replace(table, last_seen=table.last_seen + into.n_seen - summary.n_seen))
    stacked = SubClusters.stack(tables)

    # Level 1 again, on the leaders. An automatic radius joins only equal ones here.
    leaders = Leaders(stacked.leaders[:0], into.radius, first=not into.automatic)
    owners = leaders.find_or_open_many(stacked.leaders, len(stacked))
    into.next_id = len(leaders)
    table = stacked.pool(owners, np.arange(len(leaders)), leaders.index.targets)
    into.restart(
        table, Links.sum(links).moved(owners), max(summary.radius for _, summary in shards)
    )
    while len(into.leaders) > into.cap:
        into.make_room()
