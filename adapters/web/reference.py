"""The OpenAPI document, arranged for people to read."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

Schema = dict[str, Any]
Words = list[tuple[str, bool]]
"""The parts of a type's description, each with whether it names a type that has an entry of its own."""

_LIMITS = {
    "minimum": "from {:,g}",
    "maximum": "up to {:,.0f}",
    "maxLength": "at most {:,} characters",
    "maxItems": "at most {:,}",
    "maxProperties": "at most {:,}",
}


class Field(NamedTuple):
    name: str
    type: Words
    is_required: bool
    description: str


class Route(NamedTuple):
    method: str
    path: str
    scope: str
    description: str
    parameters: list[Field]
    body: Words
    answer: Words


def reference_of(document: Schema) -> dict[str, Any]:
    routes = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            routes[operation.get("tags", ["service"])[0]].append(_route(method.upper(), path, operation))
    schemas = document["components"]["schemas"].items()
    return {"routes": routes, "types": {name: (own.get("description", ""), _fields(own)) for name, own in schemas}}


def _route(method: str, path: str, operation: Schema) -> Route:
    def content(part: Schema) -> Words:
        return (
            _type(part["content"]["application/json"].get("schema", {}))
            if "application/json" in part.get("content", {})
            else []
        )

    scopes = [scope for option in operation.get("security", ()) for scope in option.get("HTTPBearer", ())]
    parameters = [
        Field(each["name"], _type(each["schema"]), each["required"], each.get("description", ""))
        for each in operation.get("parameters", ())
    ]
    success = next(answer for status, answer in operation["responses"].items() if status.startswith("2"))
    body, description = content(operation.get("requestBody", {})), operation.get("description", "")
    return Route(method, path, scopes[0] if scopes else "open", description, parameters, body, content(success))


def _fields(schema: Schema) -> list[Field]:
    required, properties = schema.get("required", ()), schema.get("properties", {}).items()
    return [Field(name, _type(own), name in required, own.get("description", "")) for name, own in properties]


def _type(schema: Schema) -> Words:
    if "$ref" in schema:
        return [(schema["$ref"].rpartition("/")[2], True)]
    if "anyOf" in schema:
        words = [part for option in schema["anyOf"] for part in [(" or ", False), *_type(option)]][1:]
    elif "enum" in schema or "const" in schema:
        words = [(" or ".join(map(json.dumps, schema.get("enum") or [schema["const"]])), False)]
    elif "items" in schema:
        words = [("list of ", False), *_type(schema["items"])]
    elif isinstance(values := schema.get("additionalProperties"), dict):
        words = [("object of ", False), *_type(values)]
    else:
        words = [("time" if schema.get("format") == "date-time" else schema.get("type", "anything"), False)]
    notes = [text.format(schema[key]) for key, text in _LIMITS.items() if abs(schema.get(key, 10**9)) < 10**9]
    notes += [f"by default {json.dumps(schema['default'])}"] if schema.get("default") not in (None, []) else []
    return words + ([(f" ({', '.join(notes)})", False)] if notes else [])
