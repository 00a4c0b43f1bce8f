"""Missions under random faults. Run the full form with "make chaos"."""
