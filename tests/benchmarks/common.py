"""What the benchmark commands share: the suite, arguments, and Markdown output."""

import argparse
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chc_ref.scores import adjusted_rand


class Labelled(NamedTuple):
    points: np.ndarray
    references: list[np.ndarray]  # 0 is noise

    @property
    def k(self):
        return int(self.references[0].max())

    def shuffled(self, seed):
        order = np.random.default_rng(seed).permutation(len(self.points))
        return Labelled(self.points[order], [labels[order] for labels in self.references])

    def standardized(self):
        spread = self.points.std(axis=0)
        points = (self.points - self.points.mean(axis=0)) / np.where(spread > 0, spread, 1)
        return Labelled(points, self.references)

    def score(self, labels):
        """The best ARI over the references, on the rows that they do not call noise."""
        labels = np.asarray(labels)
        return max(
            adjusted_rand(t[t > 0].tolist(), labels[t > 0].tolist()) for t in self.references
        )


def load(folder, name):
    if (packed := Path(folder, f"{name}.npz")).exists():
        with np.load(packed) as arrays:
            return Labelled(arrays["X"].astype(float), [arrays["y"].astype(int)])
    references = sorted(Path(folder).glob(f"{name}.labels*.gz"))
    points = np.loadtxt(Path(folder, f"{name}.data.gz"), ndmin=2)
    return Labelled(points, [np.loadtxt(path, int) for path in references])


def suite(folder):
    """Return the shape sets, and the UCI sets standardised, each by name."""
    paths = sorted(Path(folder).glob("*/*.data.gz"))
    if not paths:
        sys.exit(f"{folder} holds no */*.data.gz: give a clone of the suite")
    names = [f"{path.parent.name}/{path.name.removesuffix('.data.gz')}" for path in paths]
    uci = {name: load(folder, name).standardized() for name in names if name.startswith("uci/")}
    return {name: load(folder, name) for name in names if name not in uci}, uci


def groups(folder):
    """Return the sets of each group that the folder has, by name."""
    packed = {
        title: {
            f"{name}/{p.stem}": load(folder, f"{name}/{p.stem}")
            for p in sorted(Path(folder, name).glob("*.npz"))
        }
        for title, name in (("Wide", "wide"), ("Text", "text"))
    }
    found = dict(zip(("Shapes", "UCI"), suite(folder), strict=True)) | packed
    return {title: sets for title, sets in found.items() if sets}


# The settings of `CHC` for each group of recorded streams.
STREAM_SETTINGS = {
    "logs": {"metric": "cosine"},
    "sensors": {"scale": True},
    "drift": {"half_life": 200},
}


def recorded(folder, group):
    """Return a group's streams by name, each in the order of recording."""
    paths = sorted(Path(folder, "streams", group).glob("*.npz"))
    return {path.stem: load(path.parent, path.stem) for path in paths}


def live(model, rows, ask):
    """Ask about each row, then learn it."""
    answers = []
    for x in rows:
        answers.append(ask(x))
        model.learn_one(x)
    return answers


def by_window_and_whole(truth, labels, size=1000):
    """Return the mean ARI over blocks that hold two classes or more, and the ARI over all."""
    truth, labels = list(truth), list(labels)
    blocks = [slice(start, start + size) for start in range(0, len(truth), size)]
    scores = [adjusted_rand(truth[b], labels[b]) for b in blocks if len(set(truth[b])) > 1]
    return np.mean(scores), adjusted_rand(truth, labels)


def arguments(description, data=True):
    parser = argparse.ArgumentParser(description=description)
    if data:
        default = os.environ.get("CHC_DATA")
        parser.add_argument("--data", default=default, required=not default, help="the suite")
    parser.add_argument("--write", action="store_true", help="update the tables in the docs")
    return parser


def markdown(header, rows):
    def line(cells):
        return (
            "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |"
        )

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def publish(options, name, text):
    """Print a table, and with --write put it where the docs include it from."""
    print(f"\n{name}\n\n{text}", flush=True)
    if options.write:
        folder = Path(__file__).parents[2] / "docs" / "results"
        folder.mkdir(exist_ok=True)
        (folder / f"{name}.md").write_text(text + "\n")


def machine(*packages):
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", *packages))
    processor = next(names, platform.machine())
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}."
