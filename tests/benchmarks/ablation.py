"""Score the automatic choice with one part taken out, or one of the paper's indices put in."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

from chc_ref import dsv
from chc_ref.indices import PAPER_INDICES
from chc_stream import validity
from chc_stream.grain import choose, copies, rounding
from chc_stream.partition import candidates, choice, noise, unity
from tests import streams
from tests.benchmarks.common import arguments, groups, markdown, publish
from tests.samples import learned

STREAMS = range(1000, 1150)


def with_index(index):
    judge = choice._judge

    def judge_with_index(graph, *arguments):
        labellings, report = judge(graph, *arguments)
        table = graph.table
        values = validity.weighted_indices(
            table.centers, labellings, graph.weights, table.variances
        )
        trust = {**report.reliabilities, index: 0.2}
        return labellings, dsv.fuse({**report.raw, index: values[index]}, trust, report.names)

    return patch.object(choice, "_judge", judge_with_index)


def instead(module, name, value):
    return partial(patch.object, module, name, value)


def nowhere(graph, *_):
    return np.zeros(graph.size, bool)


def no_tree_cuts(graph, trees, cuts=candidates.tree_cuts):
    return [] if graph.flat else cuts(graph, trees)


VARIANTS = {
    "as shipped": ExitStack,
    "no tree cuts in few dimensions": instead(candidates, "tree_cuts", no_tree_cuts),
    "no cuts at deep valleys": instead(candidates, "DEPTHS", ()),
    "no lasting peaks": instead(candidates, "LASTING", ()),
    "no polishing": instead(candidates, "polish", lambda labels, _: labels),
    **{
        f"no {source}": partial(patch.dict, choice.RELIABILITIES, {source: 0})
        for source in choice.RELIABILITIES
    },
    "no islands": instead(unity, "GAP", np.inf),
    "no test for one cluster": instead(unity, "undo_chance_splits", lambda _, winner, *__: winner),
    "no ripples": instead(noise, "ripples", nowhere),
    "no unrounding": instead(rounding, "unrounded", lambda _: None),
    "no bunches": instead(copies, "tight_bunches", lambda read: read),
    **{f"with {index}": partial(with_index, index) for index in PAPER_INDICES},
}


def under_each_variant(model, points, score):
    view = model.view()
    nearest, row = view.clusters.index.nearest(points), []
    for variant in VARIANTS.values():
        with variant():
            row.append(score(choose(view.state.summary.table, choice.Wishes()).labels[nearest]))
    return row


def on_set(data):
    data = data.shuffled(0)
    return under_each_variant(learned(data.points), data.points, data.score)


def on_stream(seed):
    stream, model = streams.stream(seed, most_rows=30_000), learned([])
    model.learn_many(stream.points, stream.weights)
    return under_each_variant(model, stream.points, stream.is_right)


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor() as pool:
        tables = {
            g: list(pool.map(on_set, sets.values())) for g, sets in groups(options.data).items()
        }
        tables["Streams right"] = list(pool.map(on_stream, STREAMS))
    means = [np.mean(table, axis=0) for table in tables.values()]
    publish(options, "ablation", markdown(["Variant", *tables], zip(VARIANTS, *means, strict=True)))


if __name__ == "__main__":
    main()
