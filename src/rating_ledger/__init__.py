"""An event-sourced rating ledger: exact ratings, tiers and leaderboards from a replayable log."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rating_ledger.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # Loaded on first use, so that a command which needs little starts quickly.
        if (name.startswith("_") and name != "__all__") or name in ("adapters", "domain", "projections", "public"):
            raise AttributeError(name)
        return getattr(import_module("rating_ledger.public"), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
