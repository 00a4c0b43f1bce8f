"""A short form of "make chaos": delegating missions, once through every kind of fault."""

import pytest

from tests.chaos.storm import storm
from tests.harness import BIN


@pytest.mark.long
def test_missions_come_through_random_faults(tmp_path):
    report = storm(tmp_path, BIN, seed=1, missions=80, kinds=())

    assert report.is_clean, str(report)
    assert report.exercised["runs interrupted"] > 0
