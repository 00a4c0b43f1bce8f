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
        self.pids = {name: pid for name, pid in office.engine.pids().items() if name != VICTIM}

    def take(self, second):
        sample = meters.sample(self.office.engine, self.office.temporary, self.pids)
        rows = [] if self.samples else [["second", *map(" ".join, sample)]]
        csv.writer(self.file).writerows([*rows, [round(second), *sample.values()]])
        self.file.flush()
        self.samples.append(sample)


def work(office, dice, seconds, recorder):
    """Returns the faults, and how many chores were left out because too many were under way."""
    faults, left_out = Tremors(office.engine, dice), 0
    kinds = rounds(list(office.chores), dice, lambda kind: office.chores[kind].rounds_apart)
    began, sampled, shaken = time.monotonic(), 0, 0
    for number in range(int(seconds * CHORES_A_SECOND)):
        faults.pause(began + number / CHORES_A_SECOND - time.monotonic())
        if office.is_full:
            left_out += 1
        else:
            office.begin(next(kinds))
        now = time.monotonic() - began
        if now - sampled >= SECS_BETWEEN_SAMPLES and not faults.is_freezing:
            recorder.take(sampled := now)
        if now - shaken >= SECS_BETWEEN_FAULTS:
            faults.inject()
            shaken = now
    faults.see_out()
    return faults.injected, left_out


def soak(folder, programs, seed, seconds, samples_path):
    """Returns the report, whose damage includes any growth, and the table of levels."""
    with Office(folder, programs, seed, CHORES) as office, open(samples_path, "w") as file:
        recorder = Recorder(office, file)
        before = meters.cpu_seconds(recorder.pids["up"])
        faults, left_out = work(office, random.Random(seed), seconds, recorder)
        share = (meters.cpu_seconds(recorder.pids["up"]) - before) / seconds
        report = office.finish(faults)
        report.exercised |= {
            "chores left out, with too many under way": left_out,
            "the engine's CPU, as a percentage of a core": round(100 * share),
            "the database, in MiB": (office.engine.data / "tadpole.db").stat().st_size >> 20,
        }
    gauges = rule.judge(recorder.samples)
    report.damage["levels that grew"] = [gauge for gauge in gauges if not gauge.is_flat]
    return report, rule.table(gauges)
