"""The tests that are written in Python. Those in C are under unit/."""
