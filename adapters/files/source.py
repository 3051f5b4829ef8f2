"""A user's file, or standard input, as text that can be read more than once."""

import gzip
import io
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from rating_ledger.domain.errors import BadInput, quoted

MAX_LINE = 1_000_000
_PASSAGE = 200_000


@dataclass(frozen=True)
class Passage:
    """Some whole lines. They pass to a worker as one text, and iterate as those that are not blank, numbered."""

    first: int
    text: str

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.text, newline="")

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return iter([line for line in enumerate(self.lines(), self.first) if not line[1].isspace()])


@dataclass(frozen=True)
class Source:
    name: str
    path: Path
    encoding: str

    @classmethod
    @contextmanager
    def open(cls, file: str | PathLike[str], encoding: str = "utf-8-sig") -> Iterator["Source"]:
        name = fspath(file)
        if name != "-" and Path(name).is_file():
            yield cls(name, Path(name), encoding)
            return
        with TemporaryDirectory() as folder:
            # A pipe can be read only once.
            try:
                with (Path(folder) / "input").open("wb") as copy:
                    pipe = sys.stdin.buffer if name == "-" else Path(name).open("rb")  # noqa: SIM115
                    shutil.copyfileobj(pipe, copy)
            except OSError as error:
                raise BadInput(f"{name}: {error.strerror}. Check the path.") from None
            yield cls("standard input" if name == "-" else name, Path(copy.name), encoding)

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as file:
                yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file
        except (OSError, EOFError, zlib.error) as error:
            raise BadInput(f"{self.name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.binary() as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, newline="")
            except LookupError:
                raise BadInput(f"--encoding: {quoted(self.encoding)} is not known. Try cp1252 or utf-16.") from None
            try:
                yield text
            except UnicodeError:
                encoding = self.encoding.removesuffix("-sig")
                raise BadInput(
                    f"{self.name}{self._bad_line()} is not {encoding} text. Save the file as UTF-8, or name its "
                    "encoding with --encoding, such as cp1252 or utf-16."
                ) from None

    def _bad_line(self) -> str:
        with self.binary() as file, suppress(UnicodeError):
            text = io.TextIOWrapper(file, self.encoding, "replace")
            number = 1
            while piece := text.readline(MAX_LINE):
                if "\ufffd" in piece:
                    return f":{number}: this line"
                number += piece.endswith("\n")
        return ""

    def passages(self) -> Iterator[Passage]:
        with self.text() as file:
            number = 1
            while start := file.read(_PASSAGE):
                text = start + file.readline(MAX_LINE + 1)
                ends = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
                if len(text) - max(start.rfind("\n"), start.rfind("\r")) - 1 > MAX_LINE:
                    number += ends - text.endswith(("\n", "\r"))
                    raise BadInput(f"{self.name}:{number}: the line is over {MAX_LINE:,} characters long.")
                yield Passage(number, text)
                number += ends

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(passage.lines() for passage in self.passages())
