"""Does chores at a steady rate, with faults that free nothing, and samples the engine."""

import csv
import random
import time

from tests.chaos.chores import CHORES, rounds
from tests.chaos.faults import SERVERS, WORKERS, Faults
from tests.chaos.office import Office

from . import meters, rule

CHORES_A_SECOND = 3
SECS_BETWEEN_SAMPLES = 3
SECS_BETWEEN_FAULTS = 20
VICTIM = WORKERS[-1]


class Tremors(Faults):
    """A restart or a wipe would hide a leak. So one worker dies, and is not measured."""

    def full_deck(self):
        return [
            (self.kill, VICTIM),
            (self.kill, VICTIM),
            (self.freeze_briefly, self.random.choice(SERVERS)),
            (self.freeze_past_the_lease, self.random.choice(WORKERS)),
        ]


class Recorder:
    """Keeps the samples, and writes each as a row of CSV."""

    def __init__(self, office, file):
        self.office, self.file, self.samples = office, file, []
        pids = office.engine.pids() | office.guests
        self.pids = {name: pid for name, pid in pids.items() if name != VICTIM}

    def take(self, second):
        sample = meters.sample(self.office.engine, self.office.temporary, self.pids)
        rows = [] if self.samples else [["second", *map(" ".join, sample)]]
        csv.writer(self.file).writerows([*rows, [round(second), *sample.values()]])
        self.file.flush()
        self.samples.append(sample)


def work(office, dice, seconds, recorder):
    """Returns the faults, and how many chores were left out, and the kinds begun in each third."""
    faults, left_out, begun = Tremors(office.engine, dice), 0, (set(), set(), set())
    total = int(seconds * CHORES_A_SECOND)
    most_apart = max(1, total // len(begun) // len(office.chores) // 2)  # twice in each third
    apart = {kind: min(chore.rounds_apart, most_apart) for kind, chore in office.chores.items()}
    kinds = rounds(list(apart), dice, apart.get)
    began, sampled, shaken = time.monotonic(), 0, 0
    for number in range(total):
        faults.pause(began + number / CHORES_A_SECOND - time.monotonic())
        if office.is_full:
            left_out += 1
        else:
            office.begin(kind := next(kinds))
            begun[number * len(begun) // total].add(kind)
        now = time.monotonic() - began
        if now - sampled >= SECS_BETWEEN_SAMPLES and not faults.is_freezing:
            recorder.take(sampled := now)
        if now - shaken >= SECS_BETWEEN_FAULTS:
            faults.inject()
            shaken = now
    faults.see_out()
    return faults.injected, left_out, begun


def soak(folder, programs, seed, seconds, samples_path):
    """Returns the report, whose damage includes any growth, and the table of levels."""
    with Office(folder, programs, seed, CHORES) as office, open(samples_path, "w") as file:
        recorder = Recorder(office, file)
        before = meters.cpu_seconds(recorder.pids["up"])
        faults, left_out, begun = work(office, random.Random(seed), seconds, recorder)
        share = (meters.cpu_seconds(recorder.pids["up"]) - before) / seconds
        report = office.finish(faults)
        report.exercised |= {
            "chores left out, with too many under way": left_out,
            "the engine's CPU, as a percentage of a core": round(100 * share),
            "the database, in MiB": (office.engine.data / "tadpole.db").stat().st_size >> 20,
        }
    gauges = rule.judge(recorder.samples)
    report.damage["levels that grew"] = [gauge for gauge in gauges if not gauge.is_flat]
    report.damage["kinds of chore missing from a third"] = rule.missing(office.chores, begun)
    return report, rule.table(gauges)
