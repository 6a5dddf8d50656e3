"""Print `shapes.csv`: a ring around a blob, a wave beside them, and three strays."""

from math import cos, sin, tau
from random import Random


def shapes() -> str:
    random = Random(0)
    rows = [(-4.0, 4.0, "stray"), (9.0, -4.0, "stray"), (4.0, 5.0, "stray")]
    for _ in range(120):
        t = random.random()
        for x, y, spread, name in [
            (2 * cos(tau * t), 2 * sin(tau * t), 0.08, "ring"),
            (0, 0, 0.3, "blob"),
            (4 + 4 * t, sin(tau * t), 0.1, "wave"),
        ]:
            rows.append((random.gauss(x, spread), random.gauss(y, spread), name))
    random.shuffle(rows)
    return "x,y,shape\n" + "".join(f"{x:.3f},{y:.3f},{name}\n" for x, y, name in rows)


if __name__ == "__main__":
    print(shapes(), end="")
