"""What "flat" means.

The first third of the samples is for caches to fill. The last third is then held to the second:

- a size, by its median, may rise by MOST_GROWTH_KIB, or by MOST_GROWTH_SHARE if that is more;
- a count, by its least value, which work under way cannot raise, may rise by MOST_GROWTH_COUNT;
- the write-ahead log is emptied now and then, so its median is held to a ceiling instead.

The thirds can be compared only if every kind of chore ran in each.
"""

from dataclasses import dataclass
from statistics import median

MOST_GROWTH_KIB = 1024
MOST_GROWTH_SHARE = 0.1
MOST_GROWTH_COUNT = 2
CEILINGS = {("write-ahead log", "KiB"): 20 * 1024}  # SQLite starts it again at 16 MiB


@dataclass
class Gauge:
    name: tuple
    earlier: int
    later: int
    peak: int
    limit: int

    @property
    def is_flat(self):
        return self.later <= self.limit

    def __str__(self):
        figures = "".join(f"{n:>10}" for n in (self.earlier, self.later, self.limit, self.peak))
        return f"  {', '.join(self.name):<28}{figures}{'' if self.is_flat else '  GREW'}"


def gauge(name, values):
    third = len(values) // 3
    is_size = name[1] == "KiB"
    level = (lambda part: round(median(part))) if is_size else min
    earlier, later = level(values[-2 * third : -third]), level(values[-third:])
    room = max(MOST_GROWTH_KIB, int(earlier * MOST_GROWTH_SHARE)) if is_size else MOST_GROWTH_COUNT
    limit = CEILINGS.get(name, earlier + room)
    return Gauge(name, earlier, later, max(values), limit)


def judge(samples):
    return [gauge(name, [sample[name] for sample in samples]) for name in samples[0]]


def missing(kinds, thirds):
    """`thirds` has the kinds of chore that ran in each."""
    return [
        f"{kind}, in third {number}"
        for number, ran in enumerate(thirds, 1)
        for kind in kinds
        if kind not in ran
    ]


def table(gauges):
    head = "".join(f"{title:>10}" for title in ("2nd third", "last", "limit", "peak"))
    return "\n".join([f"{'Levels':<30}{head}", *map(str, gauges)])
