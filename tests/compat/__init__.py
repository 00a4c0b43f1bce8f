"""What each release left behind, for tests/system/test_compat.py. See docs/releasing.md."""
