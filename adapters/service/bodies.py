"""Reading a request's JSON. Its size is checked first, since a value or an error costs far more than its text."""

import json
import re
from collections.abc import Callable, Coroutine
from itertools import islice
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import ConfigDict
from starlette.exceptions import HTTPException

from rating_ledger.adapters.service.limits import MAX_JSON_KEYS, MAX_JSON_VALUES
from rating_ledger.domain.errors import quoted
from rating_ledger.domain.values import Frozen

# A string, the start of a list or an object, or any other word.
_VALUE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s,:"\[\]{}]++', re.DOTALL)


class Body(Frozen):
    """A request's JSON. Give its long lists `fail_fast`.

    It is built at once, since FastAPI warns when it has to build one later.
    """

    model_config = ConfigDict(defer_build=False)


def parsed(body: bytes, **options: Any) -> Any:
    """This parser lets half an emoji through, for the one field or event that holds it to be refused."""
    text = body.decode("utf-8-sig", "surrogatepass")
    if len(text) > MAX_JSON_VALUES and next(islice(_VALUE.finditer(text), MAX_JSON_VALUES, None), None):
        raise HTTPException(413, f"A request's JSON holds at most {MAX_JSON_VALUES:,} values and keys. Split it.")
    return json.loads(text, **options)


def _with_few_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_JSON_KEYS:
        start = quoted(pairs[0][0])
        raise HTTPException(422, f"The object that starts with {start} has over {MAX_JSON_KEYS:,} keys. Split it.")
    return dict(pairs)


class _BoundedRequest(Request):
    async def json(self) -> Any:
        return parsed(await self.body(), object_pairs_hook=_with_few_keys)


class BoundedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            return await handle(_BoundedRequest(request.scope, request.receive))

        return bounded
