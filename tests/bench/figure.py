"""Something measured several times, whose median may have a target."""

import statistics
from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    values: list
    unit: str
    under: float | None = None
    at_least: float | None = None
    digits: int = 0

    @property
    def median(self):
        return statistics.median(self.values)

    @property
    def met(self):
        return (self.under is None or self.median < self.under) and (
            self.at_least is None or self.median >= self.at_least
        )

    def __str__(self):
        runs = ", ".join(f"{value:.{self.digits}f}" for value in self.values)
        text = f"{self.name}: {self.median:.{self.digits}f} {self.unit}".rstrip()
        if len(self.values) > 1:
            text += f" (median of {runs})"
        if self.under is None and self.at_least is None:
            return text
        target = f"at least {self.at_least}" if self.under is None else f"under {self.under}"
        return f"{text}; target: {target}; {'met' if self.met else 'MISSED'}"
