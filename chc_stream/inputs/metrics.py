"""Other distances, as mappings of points into a space where the Euclidean one agrees."""

import re
from collections.abc import Hashable, Sequence
from math import pi, sin

import numpy as np

from chc_stream.arrays import Floats, squared_norms

EARTH_RADIUS = 6371.0088  # km
LATITUDE = re.compile("(?i:lat|latitude)(?![a-z])")
LONGITUDE = re.compile("(?i:lon|long|lng|longitude)(?![a-z])")


class Euclidean:
    """The other metrics override what they do differently."""

    longitude_first = False

    def for_features(self, names: Sequence[Hashable]) -> "Euclidean":
        """Return the metric as it applies to these features, or refuse them."""
        return self

    def width(self, features: int) -> int:
        """Return how many coordinates a point has inside."""
        return features

    def check(self, points: Floats, names: Sequence[Hashable], first_row: int | None) -> None:
        """Refuse points that the metric cannot place."""

    def inside(self, points: Floats) -> Floats:
        return points

    def outside(self, centers: Floats) -> Floats:
        return centers

    def differences(self, a: Floats, b: Floats) -> Floats:
        """Subtract points that are inside, with a column for each of the caller's features."""
        return a - b

    def partial(self, values: Floats) -> tuple[Floats, Floats]:
        """Place points of which only these features are known. Return their lengths too."""
        return values, np.ones((len(values), 1))

    def chord(self, distance: float) -> float:
        """Return the Euclidean distance inside, for one in the caller's terms."""
        return distance

    def distance(self, chord: float) -> float:
        return chord


def _where(first_row: int | None, row: int) -> str:
    return "" if first_row is None else f"row {first_row + row}, "


class Cosine(Euclidean):
    """Points become unit vectors. A distance is 1 less the cosine."""

    def check(self, points: Floats, names: Sequence[Hashable], first_row: int | None) -> None:
        if not (directed := points.any(axis=1)).all():
            where = _where(first_row, int(directed.argmin()))
            raise ValueError(
                f'{where}the point is a zero vector, which metric="cosine" cannot place'
            )

    def inside(self, points: Floats) -> Floats:
        # Divide by the largest value first, or tiny squares would vanish.
        points = points / abs(points).max(axis=1, keepdims=True).clip(5e-324)
        return points / np.sqrt(squared_norms(points)).clip(1)[:, None]

    def outside(self, centers: Floats) -> Floats:
        return self.inside(centers)

    def partial(self, values: Floats) -> tuple[Floats, Floats]:
        return self.inside(values), np.linalg.norm(values, axis=1, keepdims=True)

    def chord(self, distance: float) -> float:
        return (2 * distance) ** 0.5

    def distance(self, chord: float) -> float:
        return chord * chord / 2


class Haversine(Euclidean):
    """Latitude and longitude, in degrees, become a place on the globe. Distances are in km."""

    def __init__(self, longitude_first: bool = False) -> None:
        self.longitude_first, self._order = longitude_first, [1, 0] if longitude_first else [0, 1]

    def for_features(self, names: Sequence[Hashable]) -> "Haversine":
        """The latitude comes first, unless the names say otherwise."""
        if len(names) != 2:
            raise ValueError(
                f'metric="haversine" takes two features, latitude and longitude, not {len(names)}'
            )
        first, second = (
            bool(LONGITUDE.search(name)) - bool(LATITUDE.search(name)) for name in map(str, names)
        )
        return Haversine(longitude_first=first > second)

    def width(self, features: int) -> int:
        return 3

    def check(self, points: Floats, names: Sequence[Hashable], first_row: int | None) -> None:
        for j, what, limit in zip(self._order, ("latitude", "longitude"), (90, 360), strict=True):
            if (past := abs(points[:, j]) > limit).any():
                row = int(past.argmax())
                raise ValueError(
                    f"{_where(first_row, row)}feature {names[j]!r} is the {what}, "
                    f"and {points[row, j]:g} is past ±{limit}"
                )

    def inside(self, points: Floats) -> Floats:
        latitude, longitude = np.radians(points.T[self._order])
        across = np.cos(latitude)
        return EARTH_RADIUS * np.column_stack(
            [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
        )

    def outside(self, centers: Floats) -> Floats:
        x, y, z = centers.T
        angles = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return np.degrees(angles[:, self._order])

    def differences(self, a: Floats, b: Floats) -> Floats:
        return (self.outside(a) - self.outside(b) + 180) % 360 - 180

    def partial(self, values: Floats) -> tuple[Floats, Floats]:
        angles = np.radians(values)
        return super().partial(np.c_[np.cos(angles), np.sin(angles)])

    def chord(self, distance: float) -> float:
        return 2 * EARTH_RADIUS * sin(min(distance / EARTH_RADIUS, pi) / 2)

    def distance(self, chord: float) -> float:
        return 2 * EARTH_RADIUS * float(np.arcsin(min(chord / EARTH_RADIUS / 2, 1)))


METRICS = {"euclidean": Euclidean(), "cosine": Cosine(), "haversine": Haversine()}
