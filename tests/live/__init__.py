"""Tests against a real local model. Run them with "make test-live"; CI does not."""
