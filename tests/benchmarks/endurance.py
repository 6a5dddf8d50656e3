"""Learn ten million points, half of them uniform noise, and watch time, memory and quality."""

import resource
import tempfile
import time
from pathlib import Path

from chc_ref.scores import adjusted_rand
from chc_stream import CHC
from tests.benchmarks.common import arguments, machine, markdown, publish
from tests.samples import blobs, with_noise

CENTERS, BATCH = [(0, 0), (14, 3), (5, 15)], 100_000


def main():
    options, rows = arguments(__doc__, data=False).parse_args(), []
    for half_life in None, 50_000:
        model, seconds = CHC(half_life=half_life), 0.0
        for seed in range(100):
            points, truth = with_noise(*blobs(CENTERS, BATCH // 6 + 1, 1, seed), seed=seed)
            points, truth = points[:BATCH], truth[:BATCH]
            start = time.perf_counter()
            model.learn_many(points)
            seconds += time.perf_counter() - start
            if seed % 10 < 9:
                continue
            labels, real = model.predict_many(points), truth >= 0
            with tempfile.TemporaryDirectory() as folder:
                model.save(Path(folder, "model"))
                size = Path(folder, "model").stat().st_size
            if model.n_seen // 10**6 in (1, 2, 5, 10):
                rows.append([
                    half_life, f"{model.n_seen:,}", f"{seconds:.2f}",
                    resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
                    len(model.sub_counts), model.n_clusters,
                    adjusted_rand(truth[real].tolist(), labels[real].tolist()),
                    f"{(labels[~real] == -1).mean():.0%}", size // 1000,
                ])  # fmt: skip
            seconds = 0.0
    header = [
        "`half_life`", "Points", "µs a point, last million", "Peak MB of the process",
        "Sub-clusters", "Clusters", "ARI", "Noise at -1", "Saved kB",
    ]  # fmt: skip
    publish(options, "endurance", f"{markdown(header, rows)}\n\n{machine()}")


if __name__ == "__main__":
    main()
