"""Modules that are loaded when first used. A plain read should not pay for numpy, which takes longer than it does."""

from importlib import import_module
from typing import Any


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


def lazy_modules(package: str, names: str) -> list[Any]:
    """The standard library's LazyLoader is not safe between threads before Python 3.12."""
    return [_LazyModule(f"{package}.{name}") for name in names.split()]
