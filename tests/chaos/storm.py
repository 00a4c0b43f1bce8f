"""Does chores while things go wrong, lets the engine finish, and counts the damage."""

import random

from .chores import CHORES, Delegation, rounds
from .faults import Faults
from .office import Office

MISSIONS_PER_FAULT = 4
CHORES_PER_FAULT = 2
MOST_SECS_BETWEEN_FAULTS = 0.8


def storm(folder, programs, seed, missions, kinds=CHORES):
    """Sends so many delegating missions, and does half as many of the other chores."""
    dice = random.Random(seed)
    with Office(folder, programs, seed, dict.fromkeys([Delegation, *kinds])) as office:
        faults = Faults(office.engine, dice)
        others = rounds([kind for kind in office.chores if kind != "delegation"], dice)
        for first in range(0, missions, MISSIONS_PER_FAULT):
            while office.is_full:
                faults.pause(0.1)
            for _ in range(min(MISSIONS_PER_FAULT, missions - first)):
                office.begin("delegation")
            for _, kind in zip(range(CHORES_PER_FAULT), others, strict=False):
                office.begin(kind)
            faults.pause(dice.uniform(0, MOST_SECS_BETWEEN_FAULTS))
            faults.inject()
        faults.see_out()
        return office.finish(faults.injected)
