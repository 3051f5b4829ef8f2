"""Writes docs/reference.md from the signatures and docstrings of the public API.

python -m tests.reference
"""

import ast
import dataclasses
import inspect
import re
from textwrap import dedent

from rating_ledger import Ledger, public
from rating_ledger.adapters.ledger import arguments, histories, reading
from rating_ledger.projections.views.boards import Entry
from tests.support import HERE

PAGE = HERE.parent / "docs/reference.md"
FOR_THE_SERVICE = "opener append_signed check_writable live_tokens start_session end_session signed_in visibility"
INTRODUCTION = """# Python reference

This page gives the signature of every method of `Ledger`, and the fields of what they return.
[Events and the Python API](python.md) explains how to use them. This page is made from the source by
`python -m tests.reference`.

{ledger}

| In a signature | Means |
|---|---|
| `When` | An aware `datetime`, or an RFC 3339 string |
| `KnownAt` | A position in the log, or a `When` at which events were recorded |
| `RulesSource` | A preset's name, the path of a TOML file, or a `Rules` |
| `File` | A path |

Every ruling takes these as `**options`:

{ruling}

Both imports take these:

{importing}

## Opening
"""


def definition(thing):
    return ast.parse(dedent(inspect.getsource(thing))).body[0]


def plain(code):
    """Without the modules that types come from."""
    return re.sub(r"\b[a-z_]+\.(?=[A-Z])|: Unpack\[\w+\]", "", code).replace("'", '"')


def signature(function):
    parameters = plain(ast.unparse(function.args)).removeprefix("self").removeprefix("cls").removeprefix(", ")
    is_property = any(ast.unparse(each) == "property" for each in function.decorator_list)
    call = "" if is_property else f"({re.sub(r'(?<! )=', ' = ', parameters)})"
    return f"{function.name}{call} -> {plain(ast.unparse(function.returns))}"


def fields(record):
    own = [node for node in definition(record).body if isinstance(node, ast.AnnAssign)]
    return ", ".join(f"`{node.target.id}: {plain(ast.unparse(node.annotation))}`" for node in own)


def options(record):
    return f"{fields(record)}.\n\n{inspect.getdoc(record)}"


def text():
    about = inspect.getdoc(Ledger)
    parts = [
        INTRODUCTION.format(
            ledger=about, ruling=options(arguments.RulingOptions), importing=options(arguments.ImportOptions)
        )
    ]
    lines = inspect.getsource(Ledger).split("\n")
    headings = {n: line.strip("# ") for n, line in enumerate(lines, 1) if line.startswith("    # ")}
    for method in definition(Ledger).body:
        if isinstance(method, ast.FunctionDef) and method.name[0] != "_" and method.name not in FOR_THE_SERVICE.split():
            parts += [f"## {headings.pop(n)}\n" for n in sorted(headings) if n < method.lineno]
            assert ast.get_docstring(method), f"{method.name} has no docstring"
            parts.append(f"**`{signature(method)}`**\n\n{ast.get_docstring(method)}\n")
    others = [Entry, histories.History, histories.RecentMatches, reading.Profiles]
    records = [each for each in [*map(vars(public).get, public.__all__), *others] if dataclasses.is_dataclass(each)]
    rows = [
        f"| `{each.__name__}` | {fields(each).replace('|', chr(92) + '|')} |"
        for each in sorted(records, key=lambda each: each.__name__)
    ]
    return "\n".join([*parts, "## Results and options\n", "| Type | Fields |", "|---|---|", *rows, ""])


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")
