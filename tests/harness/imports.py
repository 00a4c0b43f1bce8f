"""Imports that wait until they are used.

Every pytest process reads every test file, and a vendor's SDK takes seconds to import.
"""

import importlib


class Lazy:
    """`openai = Lazy("openai")` stands for the module. Use it only inside functions."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        if name.startswith("_") or name == "pytestmark":  # pytest, looking for tests and fixtures
            raise AttributeError(name)
        return getattr(importlib.import_module(self._module), name)
