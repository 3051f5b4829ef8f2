"""How the site presents itself, and where it lives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rating_ledger.domain.errors import BadInput, quoted
from rating_ledger.domain.values import checked_id

# A proxy may pass the root path on or strip it, which can be told apart only if no route begins the same way.
_OWN_PATHS = "v1 static desk player match rules calculator line-up docs sign-in sign-out healthz metrics openapi.json"


@dataclass
class Site:
    title: str = "Ladder"
    root_path: str = ""
    cors_origins: Sequence[str] = ()

    def __post_init__(self) -> None:
        checked_id(self.title, "title")
        parts = [part for part in self.root_path.split("/") if part]
        self.root_path = "".join(f"/{part}" for part in parts)
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", self.root_path, re.ASCII):
            raise BadInput(f"--root-path: {quoted(self.root_path)} is not a plain path. Write it like /ranked.")
        if parts and parts[0] in _OWN_PATHS.split():
            raise BadInput(f"--root-path: the service has a path of its own named /{parts[0]}. Choose another.")
        self.cors_origins = [_as_browsers_send(origin) for origin in self.cors_origins]
        for origin in self.cors_origins:
            if not re.fullmatch(r"\*|https?://[^/\s*]+", origin):
                raise BadInput(f"--cors-origin: {quoted(origin)} is not an origin. Write it like https://example.org.")


def _as_browsers_send(origin: str) -> str:
    origin = origin.removesuffix("/").lower()
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
