"""Reading what `--db` names: a SQLite file, or a PostgreSQL server in any form that libpq takes."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from sqlalchemy import make_url

from rating_ledger.domain.errors import BadInput

_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://"
    r"(?:(?![^@?]*:\d+(?:/[^@?]*)?\?)"  # After a port and a question mark, an @ belongs to the query.
    r"(?P<user>[^:/?]*)(?::(?P<password>[^@]*))?@)?"
    r"(?P<place>[^?]*)\??(?P<query>.*)",
    re.DOTALL,
)
# One of these anywhere means a server, so that a mistyped string never becomes a file named after its password.
_KEYWORD = re.compile(r"(?:^|[\s;])(?:host|hostaddr|port|dbname|user|password|passfile|service|sslmode)\s*=", re.I)
_FORMS = 'Write postgresql://user:password@host/name, or "host=HOST dbname=NAME user=USER".'


def is_server(target: str) -> bool:
    if target.startswith(("postgres:", "postgresql:", "postgres+", "postgresql+")):
        return True
    return not target.startswith(("/", "./", "sqlite:")) and bool(_KEYWORD.search(target))


def file_path(target: str) -> Path:
    scheme, is_url, _ = target.partition("://")
    if is_url:
        if scheme.partition("+")[0] != "sqlite":
            raise BadInput(f"{scheme[:40]}:// is not supported. Give a file path or a postgresql:// URL.")
        target = make_url(target).database or ""
    if target in ("", ":memory:"):
        raise BadInput("A ledger has to be durable: give a file path or a postgresql:// URL.")
    return Path(target).expanduser().resolve()


def server_parameters(target: str) -> dict[str, Any]:
    """libpq's own messages are not passed on, since they quote the text, and that may be a password."""
    try:
        from psycopg import ProgrammingError, conninfo
    except ImportError:
        raise BadInput('PostgreSQL needs its driver: install the "postgres" extra of rating-ledger.') from None
    try:
        return conninfo.conninfo_to_dict(_escaped(url) if (url := _URL.fullmatch(target)) else target)
    except (ProgrammingError, UnicodeError):
        raise BadInput(f"The database's address is malformed, or has a keyword that libpq lacks. {_FORMS}") from None


def server_name(parameters: dict[str, Any]) -> str:
    """For messages and logs, so it holds no secret."""
    user, host, port, name = (parameters.get(key, "") for key in ("user", "host", "port", "dbname"))
    login = f"{user}:***" if "password" in parameters else user
    place = f"{host}:{port}" if port else host
    return f"postgresql://{login}@{place}/{name}" if login else f"postgresql://{place}/{name}"


def _escaped(url: re.Match[str]) -> str:
    """People paste passwords and options with / or = in them, where libpq wants escapes."""
    if "@" in url["place"]:
        raise BadInput("The database URL has a second @. In a password, write it as %40.")
    login = [(key, unquote(url[key])) for key in ("user", "password") if url[key]]
    # Only between options does a plus sign stand for a space.
    query = [(k, v if k != "options" else v.replace("+", " ")) for k, v in parse_qsl(url["query"].replace("+", "%2B"))]
    return f"postgresql://{url['place']}?{urlencode(login + query, quote_via=quote)}"
