"""Other distances, as mappings of points into a space where the Euclidean one agrees."""

from collections.abc import Hashable, Sequence
from math import pi, sin

import numpy as np

from chc_stream.arrays import Floats, squared_norms

EARTH_RADIUS = 6371.0088  # km


class Euclidean:
    def width(self, features: int) -> int:
        """Return how many coordinates a point has inside, or refuse this many features."""
        return features

    def check(self, points: Floats, names: Sequence[Hashable], first_row: int | None) -> None:
        """Refuse points that the metric cannot place."""

    def inside(self, points: Floats) -> Floats:
        return points

    def outside(self, centers: Floats) -> Floats:
        return centers

    def differences(self, places: Floats, middle: Floats) -> Floats:
        """Subtract, in the caller's terms."""
        return places - middle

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
        points = points / abs(points).max(axis=1, keepdims=True).clip(
            5e-324
        )  # squares could vanish
        return points / np.sqrt(squared_norms(points)).clip(1)[:, None]

    def outside(self, centers: Floats) -> Floats:
        return self.inside(centers)

    def chord(self, distance: float) -> float:
        return (2 * distance) ** 0.5

    def distance(self, chord: float) -> float:
        return chord * chord / 2


class Haversine(Euclidean):
    """Latitude and longitude, in degrees, become a place on the globe. Distances are in km."""

    def width(self, features: int) -> int:
        if features not in (0, 2):
            raise ValueError(
                f'metric="haversine" takes two features, latitude then longitude, not {features}'
            )
        return 3

    def check(self, points: Floats, names: Sequence[Hashable], first_row: int | None) -> None:
        for j, (what, limit) in enumerate([("latitude", 90), ("longitude", 360)]):
            if (past := abs(points[:, j]) > limit).any():
                row = int(past.argmax())
                raise ValueError(
                    f"{_where(first_row, row)}feature {names[j]!r} is the {what}, "
                    f"and {points[row, j]:g} is past ±{limit}"
                )

    def inside(self, points: Floats) -> Floats:
        latitude, longitude = np.radians(points.T)
        across = np.cos(latitude)
        return EARTH_RADIUS * np.column_stack(
            [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
        )

    def outside(self, centers: Floats) -> Floats:
        x, y, z = centers.T
        return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))

    def differences(self, places: Floats, middle: Floats) -> Floats:
        return (places - middle + 180) % 360 - 180

    def chord(self, distance: float) -> float:
        return 2 * EARTH_RADIUS * sin(min(distance / EARTH_RADIUS, pi) / 2)

    def distance(self, chord: float) -> float:
        return 2 * EARTH_RADIUS * float(np.arcsin(min(chord / EARTH_RADIUS / 2, 1)))


METRICS = {"euclidean": Euclidean(), "cosine": Cosine(), "haversine": Haversine()}
