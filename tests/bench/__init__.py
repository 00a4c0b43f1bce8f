"""Benchmarks of the release build. Run them with "make bench"."""
