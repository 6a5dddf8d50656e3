"""What DSV found, stage by stage, and how it prints."""

from dataclasses import dataclass
from math import isnan

from chc_ref.evidence import Mass

SHOWN = 12


@dataclass(frozen=True, repr=False)
class Report:
    """Every stage of a DSV verdict. Lists hold one entry for each candidate.

    Attributes
    ----------
    names
        What the candidates are called.
    raw, normalized
        Each index's values, as computed (NaN if undefined) and scaled to 0..1.
    reliabilities, masses
        Each index's reliability and its mass function over the candidates' positions.
    fused, support, conflict
        The combined mass function, its mass on each candidate alone, and the share
        of the joint mass on which the indices disagreed.
    best
        The position of DSV's winner; `None` if there are no candidates.
    wsvf, wsvf_best
        The baseline's scores and its winner.
    undefined
        Whether no index is defined on any candidate, so that `best` means nothing.
    current
        In a learner's report, the position of the partition that it is using.
    notes
        Sentences printed under the table.
    """

    names: list[str]
    raw: dict[str, list[float]]
    normalized: dict[str, list[float]]
    reliabilities: dict[str, float]
    masses: dict[str, Mass]
    fused: Mass
    support: list[float]
    conflict: float
    best: int | None
    wsvf: list[float]
    wsvf_best: int | None
    undefined: bool
    current: int | None = None
    notes: tuple[str, ...] = ()

    def leading(self, count: int = SHOWN) -> list[int]:
        """Return the positions of the best `count` candidates, and of the one in use."""
        ranked = sorted(range(len(self.names)), key=lambda j: (j != self.best, -self.support[j]))
        return [j for rank, j in enumerate(ranked) if rank < count or j == self.current]

    def table(self, count: int = SHOWN) -> str:
        """Return the best `count` candidates as a table, with the verdict under it."""
        if self.best is None or self.wsvf_best is None:
            return "DSV is undefined: there are no candidates to compare."
        rows = [["candidate", *self.raw, "WSVF", "DSV mass"]]
        for j in self.leading(count):
            cells = [
                "undefined" if isnan(row[j]) else f"{row[j]:.4g} ({self.normalized[source][j]:.2f})"
                for source, row in self.raw.items()
            ]
            name = self.names[j] + (" [in use]" if j == self.current else "")
            rows.append([name, *cells, f"{self.wsvf[j]:.3f}", f"{self.support[j]:.3f}"])
        hidden = len(self.names) - (len(rows) - 1)
        rows.append(["reliability", *(f"{r:g}" for r in self.reliabilities.values()), "", ""])
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in rows
        ]
        more = f" {hidden} more not shown." if hidden else ""
        lines.append(f"Each cell is the raw value (and scaled to 0..1).{more}")
        if self.undefined:
            lines.append("DSV is undefined: no index applies to any candidate.")
        else:
            lines.append(f"DSV picks: {self.names[self.best]} (conflict {self.conflict:.3f})")
            lines.append(f"WSVF picks: {self.names[self.wsvf_best]}")
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return self.table()
