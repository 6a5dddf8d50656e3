"""Hypothesis strategies. On a grid of quarters, sums and many distances are exact."""

from hypothesis import strategies as st

radii = st.sampled_from([0.25, 0.5, 1.0, 1.25, 2.0, 5.0])
thresholds = st.sampled_from([0.0, 0.1, 0.25, 0.45, 0.8])


@st.composite
def grid_points(draw, min_size=1, max_size=40, widths=(1, 2, 3, 5, 16, 64)):
    """Points full of duplicates, ties and distances of exactly eps."""
    width = draw(st.sampled_from(widths))
    moves = st.dictionaries(st.integers(0, width - 1), st.integers(-8, 8), max_size=3)
    rows = draw(st.lists(moves, min_size=min_size, max_size=max_size))
    return [[row.get(j, 0) / 4 for j in range(width)] for row in rows]


@st.composite
def labelled_points(draw, lowest=0):
    points = draw(grid_points(min_size=3, max_size=25, widths=(1, 2, 5)))
    labels = st.lists(st.integers(lowest, 3), min_size=len(points), max_size=len(points))
    return points, draw(labels)
