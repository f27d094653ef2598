"""Reading the programs' results, with the user's own ids, as pandas tables or else as dictionaries."""

import csv
import importlib
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ._errors import Error
from ._names import SIDES, Names, complete

Columns = dict[str, Any]


def _pandas() -> Any:
    return importlib.import_module("pandas") if importlib.util.find_spec("pandas") else None


def _texts(file: Any, name: str) -> list[str]:
    return list(file[name].asstr("utf-8")[()].tolist()) if name in file else []


class Dataset:
    """What a dataset.h5 says about its nodes, graphs and classes. Each list of nodes is in the order of its rows."""

    def __init__(self, path: Path, names: Names | None = None) -> None:
        with h5py.File(path, "r", locking=False) as file:
            self.ids = _texts(file, "nodes/id")
            self.sides = [SIDES[side] for side in file["nodes/side"][()]] if "nodes/side" in file else []
            self.graphs = _texts(file, "graphs/name")
            self.graph_sizes = np.diff(file["graphs/node_start"][()]) if self.graphs else np.zeros(0, int)
            self.classes = _texts(file, "classes/names") + _texts(file, "graphs/class_names")
        names = names or Names()
        self.graph_values = complete({}, self.graphs)
        if self.sides:
            self.values = {side: complete(names.ids_of(side), self.ids_of(side)) for side in SIDES}
        else:
            self.values = dict.fromkeys(SIDES, complete(names.ids_of(None), self.ids))

    def ids_of(self, side: str) -> list[str]:
        return [text for text, its_side in zip(self.ids, self.sides) if its_side == side]

    def value(self, text: str, side: str) -> Any:
        """A pair may have both nodes on one side. An id that the graph lacks stays text."""
        own, other = self.values[side], self.values[SIDES[side == SIDES[0]]]
        return own[text] if text in own else other.get(text, text)

    def keys(self, side: str | None = None) -> Columns:
        """The columns that tell the nodes apart, or those of one side."""
        columns: Columns = {}
        if self.graphs:
            columns["graph"] = [name for name, size in zip(self.graphs, self.graph_sizes) for _ in range(size)]
        if self.sides:
            columns["side"] = self.sides
        columns["id"] = self.ids
        if side:
            return {key: [cell for cell, s in zip(cells, self.sides) if s == side] for key, cells in columns.items()}
        return columns

    def typed(self, columns: Columns) -> Columns:
        """The same table, with the user's ids in place of their text."""
        typed = dict(columns)
        for key, cells in columns.items():
            if key == "graph":
                typed[key] = [self.graph_values.get(cell, cell) for cell in cells]
            elif key in ("id", "similar", *SIDES):
                sides = columns.get("side") or [key if key in SIDES else SIDES[0]] * len(cells)
                typed[key] = list(map(self.value, cells, sides))
        return typed


def read_table(path: Path) -> Columns:
    """A table that a program wrote, with its numbers as arrays. An empty one is NaN."""
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        header, *rows = csv.reader(file)
    columns: Columns = {key: [row[i] for row in rows] for i, key in enumerate(header)}
    for key, cells in columns.items():
        if key in ("score", "probability", "cosine") or key.startswith("p_"):
            columns[key] = np.array([cell or "nan" for cell in cells], dtype=float)
        elif key == "rank":
            columns[key] = np.array(cells, dtype=int)
        elif key == "is_edge":
            columns[key] = np.array([cell == "1" for cell in cells], dtype=bool)
    return columns


def read_predictions(path: Path, dataset: Dataset, classifier: dict[str, Any], names: Names) -> Columns:
    """A run's predictions.csv, in which text that looks like a formula has an apostrophe before it.

    The table has a row for every graph, or every node of a side, so the dataset tells "=a" from "'=a".
    """
    columns = read_table(path)
    if classifier["of"] == "graphs":
        columns["graph"] = columns.pop("id")
        keys = {"graph": dataset.graphs or columns["graph"]}  # a lone graph is called after its file
    else:
        sides = set(columns.get("side", ()))
        keys = dataset.keys(sides.pop() if len(sides) == 1 else None)
    for key, texts in keys.items():
        cells = columns.get(key, [])
        if len(cells) != len(texts) or any(cell not in (text, "'" + text) for cell, text in zip(cells, texts)):
            raise Error(f"the rows of '{path}' are not those of the run's dataset", "repeat the call that made the run")
    if classifier["task"] == "regression":
        labels: Any = np.array(columns["label"], dtype=float)
    else:
        labels = list(map(_label_reader(classifier, names), columns["label"]))
    return dataset.typed(columns | keys | {"label": labels})


def _label_reader(classifier: dict[str, Any], names: Names) -> Callable[[str], Any]:
    classes = complete(names.classes, classifier["classes"])

    def read(text: str) -> Any:
        return classes[text] if text in classes else classes[text.removeprefix("'")]

    if classifier["task"] == "multi":
        return lambda cell: [read(text) for text in cell.split("|") if text]
    return read


def read_embeddings(path: Path, dataset: Dataset) -> Any:
    with h5py.File(path, "r", locking=False) as file:
        if _texts(file, "nodes/id") != dataset.ids:
            raise Error(f"the rows of '{path}' are not those of the run's dataset", "repeat the call that made the run")
        matrix = file["embeddings"][()]
    keys = dataset.typed(dataset.keys())
    pandas = _pandas()
    if not pandas:
        return dict(zip(zip(*keys.values()) if len(keys) > 1 else keys["id"], matrix))
    return pandas.DataFrame(matrix, _index(pandas, keys), [f"z{i}" for i in range(matrix.shape[1])])


def _series(pandas: Any, values: Any) -> Any:
    """pandas would make floats of a mix of floats and integers."""
    is_mixed = isinstance(values, list) and len(set(map(type, values))) != 1
    return pandas.Series(values, dtype=object if is_mixed else None)


def _index(pandas: Any, keys: Columns) -> Any:
    if len(keys) > 1:
        return pandas.MultiIndex.from_arrays([_series(pandas, values) for values in keys.values()], names=list(keys))
    [(name, values)] = keys.items()
    # Only in a MultiIndex does table.loc[(0, 1)] find a tuple. One cannot hold tuples of several lengths.
    if values and all(isinstance(value, tuple) and len(value) == len(values[0]) > 1 for value in values):
        return pandas.MultiIndex.from_arrays([_series(pandas, list(part)) for part in zip(*values)])
    return pandas.Index(_series(pandas, values), name=name, tupleize_cols=False)


def as_table(columns: Columns, by_node: bool = False) -> Any:
    """With `by_node`, the columns that name a node or a graph become the index, as for the embeddings."""
    pandas = _pandas()
    if not pandas:
        return columns
    keys: Columns = {key: columns[key] for key in ("graph", "side", "id") if by_node and key in columns}
    table = pandas.DataFrame({key: _series(pandas, cells) for key, cells in columns.items() if key not in keys})
    return table.set_axis(_index(pandas, keys)) if keys else table
