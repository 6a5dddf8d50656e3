"""The random draws that the simulator's families share."""

import numpy as np
from scipy.spatial.distance import cdist


class Draws(np.random.Generator):
    """NumPy's generator, with a few more distributions."""

    def __init__(self, seed):
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability):
        return self.random() < probability

    def one_of(self, *options):
        return options[self.integers(len(options))]

    def log_uniform(self, low, high, size=None):
        return np.exp(self.uniform(np.log(low), np.log(high), size))

    def count(self, low, high):
        """Draw a whole number, the small ones as often as the large on a log scale."""
        return int(self.log_uniform(low, max(low, high) + 1))

    def direction(self, width):
        vector = self.normal(size=width)
        return vector / np.linalg.norm(vector)

    def rotation(self, width):
        return np.linalg.qr(self.normal(size=(width, width)))[0]

    def sizes(self, n, k, least):
        """Share about `n` rows among `k` clusters: equally, unequally, or very unequally."""
        shares = self.log_uniform(1, self.one_of(1, 1, 3, 10, 100), k)
        return least + self.multinomial(max(n - k * least, 0), shares / shares.sum())

    def ranked_labels(self, n, k, exponent):
        """Draw labels whose frequencies fall with their rank, as those of words do."""
        shares = np.arange(1.0, k + 1) ** -exponent
        return self.choice(k, n, p=shares / shares.sum())

    def packed_centers(self, radii, gaps, width):
        """Put each centre `gap` times the sum of radii from an earlier one, and near no other."""
        centers = np.zeros((len(radii), width))
        for i in range(1, len(radii)):
            for attempt in range(1000):
                j = self.integers(i)
                step = gaps[i] * (radii[i] + radii[j]) * (1 + attempt / 200)
                centers[i] = centers[j] + step * self.direction(width)
                room = cdist(centers[i : i + 1], centers[:i])[0] / (radii[i] + radii[:i])
                if room.min() >= 0.99 * gaps.min():
                    break
        return centers

    def filling_centers(self, k, gap):
        """Fill a rectangle with centres that are at least `gap` apart."""
        shape = self.log_uniform(1, 2) ** np.array([0.5, -0.5])
        size, centers = gap * (k * self.uniform(1.5, 3)) ** 0.5 * shape, np.empty((0, 2))
        for place in self.uniform(0, size, (20 * k, 2)):
            if len(centers) < k and cdist([place], centers).min(initial=gap) >= gap:
                centers = np.r_[centers, [place]]
        return centers

    def scattered_centers(self, radii, gap, width):
        """Put centres at random in a box, the closest two `gap` times their radii apart."""
        centers = self.uniform(size=(len(radii), width))
        room = cdist(centers, centers) / (radii[:, None] + radii)
        np.fill_diagonal(room, np.inf)
        return centers * gap / room.min()


def standardized(points):
    return (points - points.mean(axis=0)) / np.maximum(points.std(axis=0), 1e-9)


def unit_length(points):
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def stacked(clusters):
    """Return the points of several clusters, and their labels."""
    return np.concatenate(clusters), np.repeat(np.arange(len(clusters)), [*map(len, clusters)])
