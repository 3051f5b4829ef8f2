"""JSON answers, and errors as RFC 9457 problems."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.responses import Response

from rating_ledger.domain.errors import BadInput, Conflict, NotFound, StoreError, describe_problems

_STATUSES = {NotFound: 404, Conflict: 409, BadInput: 422}
CHALLENGE = 'Bearer realm="rating-ledger"'
_HEADERS = {401: {"WWW-Authenticate": CHALLENGE}, 403: {"WWW-Authenticate": CHALLENGE}, 503: {"Retry-After": "1"}}


@dataclass(frozen=True)
class Problem:
    title: str
    status: int
    detail: str
    type: str = "about:blank"

    def response(self, headers: Any = None) -> Response:
        headers = _HEADERS.get(self.status, {}) | dict(headers or {})
        return Response(to_json(self), self.status, headers, "application/problem+json")


PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {
        "description": HTTPStatus(status).phrase,
        "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status in (400, 401, 403, 404, 409, 413, 422, 503)
}


def answer(result: Any, status: int = 200) -> Response:
    """Results are already typed, so FastAPI's second validation of them is skipped."""
    return Response(to_json(result, inf_nan_mode="null"), status, media_type="application/json")


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, detail = 422, describe_problems(error.errors())
        if isinstance(error.body, bytes):
            detail = "The body was not read as JSON. Send it with Content-Type: application/json."
    elif isinstance(error, BadInput):
        status, detail = next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)
    elif isinstance(error, StoreError):
        # The cause names the database, so it goes to the log alone.
        status, detail = 503, "The ledger's database is unavailable. Sending the same request again is safe."
    else:
        status, detail = 500, "The service failed. Its log has the cause."
    title = "Client Closed Request" if status == 499 else HTTPStatus(status).phrase
    return Problem(title, status, detail.encode(errors="replace").decode())
