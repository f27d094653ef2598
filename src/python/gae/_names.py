"""The programs know nodes and classes as text. This gives them back the values and types that the user had."""

import datetime
import decimal
import json
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error

FILE = "python_names.json"
FORMAT_VERSION = 1
SIDES = ("source", "target")
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}")

# The types that JSON lacks: how each is written, and read again. A datetime is a date too, so it comes first.
TAGGED: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "tuple": (tuple, lambda items: [_to_json(item) for item in items], lambda items: tuple(map(_from_json, items))),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
}


def _to_json(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    for tag, (kind, write, read) in TAGGED.items():
        if isinstance(value, kind) and read(write(value)) == value:
            return {tag: write(value)}
    raise Error(
        f"{value!r}, of the type {type(value).__name__}, cannot be stored as an id or a label",
        "use strings, numbers, dates, UUIDs or tuples of those",
    )


def _from_json(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    [(tag, content)] = stored.items()
    return TAGGED[tag][2](content)


def plain(value: Any) -> Any:
    """Python's own value for NumPy's, and for a string or number of a derived type, such as a member of an enum."""
    if type(value) in (str, int, float, bool):
        return value
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    return value.tolist() if hasattr(value, "tolist") else value


def text_of(value: Any) -> str:
    """How an id or a class is written for the programs. 7.0 is 7, as in Python, so that the two name one node."""
    value = plain(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def by_text(values: Iterable[Any], what: str) -> dict[str, Any]:
    """The values by their text. It is an error if the text would not lead back to each."""
    known: dict[str, Any] = {}
    for value in map(plain, values):
        _to_json(value)
        text = text_of(value)
        if value is None or value != value or not text or "\r" in text or "\0" in text:
            raise Error(f"{value!r} cannot be one of the {what}", "rename it, or remove it")
        if known.setdefault(text, value) != value:
            raise Error(
                f"the {what} {known[text]!r} and {value!r} are both written as {text}, so they would become one",
                f"give all the {what} one type",
            )
    return known


def complete(known: dict[str, Any], texts: list[str]) -> dict[str, Any]:
    """A value for each of `texts`. Those not in `known` came from a file, and are integers if all the rest are too."""
    are_integers = all(type(known[text]) is int if text in known else WHOLE_NUMBER.fullmatch(text) for text in texts)
    convert = int if are_integers else str
    return {text: known[text] if text in known else convert(text) for text in texts}


@dataclass
class Names:
    """The values that the user gave, by their text.

    `ids` has a group for each input, with the side that it names, or None for either. Where two groups have an id in
    different types, the first one's holds.
    """

    ids: list[tuple[str | None, dict[str, Any]]] = field(default_factory=list)
    classes: dict[str, Any] = field(default_factory=dict)

    def ids_of(self, side: str | None) -> dict[str, Any]:
        """With None, those of a graph that has one set of nodes."""
        known: dict[str, Any] = {}
        for its_side, group in reversed(self.ids):
            if side is None or its_side in (side, None):
                known |= group
        return known

    def as_json(self) -> dict[str, Any]:
        ids = [{"side": side, "values": list(map(_to_json, group.values()))} for side, group in self.ids]
        return {"ids": ids, "classes": list(map(_to_json, self.classes.values()))}

    def save(self, run: Path, dataset_digest: str) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION, "dataset": dataset_digest, **self.as_json()})
        if (run / FILE).exists() and (run / FILE).read_bytes() == text.encode():
            return
        with tempfile.TemporaryDirectory(prefix=".gae-python-", dir=run) as scratch:
            Path(scratch, FILE).write_text(text)
            os.replace(Path(scratch, FILE), run / FILE)

    @classmethod
    def load(cls, run: Path, dataset_digest: str) -> "Names":
        """Empty if the run was not made from Python, or was since replaced from the command line."""

        def read(values: list[Any]) -> dict[str, Any]:
            return {text_of(value): value for value in map(_from_json, values)}

        try:
            stored = json.loads((run / FILE).read_text())
            if stored["format_version"] != FORMAT_VERSION:
                raise Error(f"'{run / FILE}' is from a later version", "upgrade this package")
            if stored["dataset"] != dataset_digest:
                return cls()
            return cls([(group["side"], read(group["values"])) for group in stored["ids"]], read(stored["classes"]))
        except FileNotFoundError:
            return cls()
        except (ValueError, KeyError, TypeError) as error:
            raise Error(
                f"'{run / FILE}' is damaged: {error!r}", "repeat the call that made the run, or delete that file"
            ) from None
