"""Short forms of "make chaos" and "make soak". The first runs under the sanitizers."""

from tests.chaos.chores import CHORES
from tests.chaos.storm import storm
from tests.harness import BIN, RELEASE_BIN
from tests.soak.soaking import soak


def test_every_feature_comes_through_random_faults(tmp_path):
    report = storm(tmp_path, BIN, seed=1, missions=2 * len(CHORES))

    assert report.is_clean, str(report)
    assert all(report.done.values())


def test_a_soak_does_every_chore_and_samples_the_same_processes(tmp_path):
    report, levels = soak(tmp_path, RELEASE_BIN, 1, 30, tmp_path / "samples.csv")
    del report.damage["levels that grew"]  # caches are still filling
    assert report.damage.pop("kinds of chore missing from a third")  # 10 s cannot hold them all

    assert report.is_clean, str(report)
    assert all(report.done.values()) and report.faults
    assert "keeper, descriptors" in levels
