"""Score the automatic choice with one part taken out, or one of the paper's indices put in."""

from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

from chc_ref import dsv
from chc_ref.indices import PAPER_INDICES
from chc_stream import validity
from chc_stream.choice import candidates, lumps, unity, verdict
from tests.benchmarks.common import arguments, markdown, publish, suite
from tests.samples import learned


def with_index(index):
    judge = verdict._judge

    def judge_with_index(terrain, *arguments):
        labellings, report = judge(terrain, *arguments)
        values = validity.weighted_indices(
            terrain.centers, labellings, terrain.counts, terrain.variances
        )
        trust = {**report.reliabilities, index: 0.2}
        return labellings, dsv.fuse({**report.raw, index: values[index]}, trust)

    return patch.object(verdict, "_judge", judge_with_index)


VARIANTS = {
    "as shipped": ExitStack,
    "without valley candidates": lambda: patch.object(candidates, "DEPTHS", ()),
    "without the paper's rule as candidates": lambda: patch.object(candidates, "RADII", ()),
    **{
        f"without {source}": partial(patch.dict, verdict.RELIABILITIES, {source: 0})
        for source in verdict.RELIABILITIES
    },
    "without the one-cluster test": lambda: patch.object(
        unity, "_is_one_cluster", lambda *_: False
    ),
    "without parting lumps": lambda: patch.object(lumps, "MOST_FEATURES", 0),
    **{f"with {index}, at 0.2": partial(with_index, index) for index in PAPER_INDICES},
}


def scores(data):
    data = data.shuffled(0)
    model, row = learned(data.points), []
    for variant in VARIANTS.values():
        with variant():
            labelled = model._rule._chosen(model._summary, model._ledger)
        row.append(data.score(labelled.labels[model._summary.leaders.index.nearest(data.points)]))
    return row


def main():
    options = arguments(__doc__).parse_args()
    with ProcessPoolExecutor() as pool:
        shapes, uci = (np.array(list(pool.map(scores, s.values()))) for s in suite(options.data))
    means = [part.mean(axis=0) for part in (shapes, shapes[::2], shapes[1::2], uci)]
    header = ["Variant", "Shape sets", "Development half", "Check half", "UCI"]
    publish(options, "ablation", markdown(header, zip(VARIANTS, *means, strict=True)))


if __name__ == "__main__":
    main()
