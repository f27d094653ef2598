"""Writing the user's tables as CSV, and arrays as NumPy's files. What their columns mean is left to the programs."""

import csv
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._names import plain, text_of


def is_a(value: object, module: str, kind: str) -> bool:
    """Whether `value` has a type of an optional package. If that was never imported, it cannot."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_frame(value: object) -> bool:
    return is_a(value, "pandas", "DataFrame")


def is_series(value: object) -> bool:
    return is_a(value, "pandas", "Series")


def is_sparse(value: object) -> bool:
    return is_a(value, "scipy.sparse", "sparray") or is_a(value, "scipy.sparse", "spmatrix")


def is_gap(value: Any) -> bool:
    if sys.modules.get("pandas"):
        return sys.modules["pandas"].isna(value) is True
    return value is None or (isinstance(value, (float, np.floating)) and value != value)


def are_numerals(values: Any) -> bool:
    """Whether a pandas index has only numbers, or text such as "10" that a CSV file cannot tell from them."""
    return values.dtype.kind in "iufO" and bool(sys.modules["pandas"].to_numeric(values, errors="coerce").notna().all())


def as_array(value: Any) -> NDArray[Any]:
    if hasattr(value, "columns"):
        raise Error(
            f"cannot take a table of {type(value).__module__.partition('.')[0]}, since its headings would be lost",
            "make it a pandas table, as with .to_pandas(), or save it and give the path",
        )
    if is_a(value, "torch", "Tensor"):
        value = value.detach().cpu().to_dense()
        value = value.float() if value.is_floating_point() else value
    return np.asarray(value)


def as_numbers(value: Any, what: str) -> NDArray[Any]:
    """An array that NumPy can save without pickling it."""
    try:
        array = as_array(value)
        if array.ndim:
            return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError):
        pass
    raise Error(
        f"cannot take a {type(value).__name__} as the {what}, since it is no array of numbers",
        "give a path, a pandas table, or a matrix of numbers",
    )


def write_matrix(matrix: Any, stem: Path, what: str) -> Path:
    if not is_sparse(matrix):
        np.save(stem.with_suffix(".npy"), as_numbers(matrix, what))
        return stem.with_suffix(".npy")
    canonical = matrix.tocsr(copy=True)
    canonical.sum_duplicates()
    sys.modules["scipy.sparse"].save_npz(stem.with_suffix(".npz"), canonical, compressed=False)
    return stem.with_suffix(".npz")


def write_rows(rows: Iterable[Sequence[Any]], path: Path) -> Path:
    """All text is quoted, so that spaces at its ends and a leading # stay part of it."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    return path


def as_pairs(pairs: Any) -> list[Sequence[Any]]:
    """From pairs of ids, or from an array with a pair in each row or, like an edge_index, in each column."""
    if hasattr(pairs, "shape") and len(pairs.shape) == 2:
        array = as_array(pairs)
        by_column = len(array) == 2 and (array.shape[1] != 2 or is_a(pairs, "torch", "Tensor"))
        pairs = (array.T if by_column else array).tolist()
    listed = [plain(pair) for pair in pairs]
    for pair in listed:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise Error(f"{pair!r} is no pair of ids", "give a list of pairs, such as [(1, 2)], or a pandas table")
    return listed


def write_pairs(pairs: Iterable[Sequence[Any]], path: Path) -> Path:
    return write_rows([("source", "target"), *((text_of(a), text_of(b)) for a, b in pairs)], path)


def heading(name: Any) -> str:
    if isinstance(name, tuple):
        return "_".join(str(part) for part in name if part != "")
    return "" if name is None else str(name)


def _cell(value: Any) -> str:
    if isinstance(value, (set, frozenset)):
        value = sorted(map(plain, value), key=str)
    return "" if is_gap(value) else text_of(value)


def _cells(column: Any) -> Any:
    """A pandas column, with any value that could be an id spelt as `text_of` would."""
    if column.dtype.name == "category":
        column = column.astype(object)
    if column.dtype.kind in "iub" or sys.modules["pandas"].api.types.infer_dtype(column) in ("string", "integer"):
        return column
    if column.dtype.kind != "f":
        return type(column)([_cell(value) for value in column.tolist()], dtype=object)
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)
    cells = numbers.astype(object)
    cells[is_whole] = numbers[is_whole].astype(np.int64)
    return type(column)(cells, dtype=object)


class Table:
    """The columns of a pandas table in the order in which they are written, with the index first if it is wanted."""

    def __init__(self, frame: Any, with_index: bool) -> None:
        self.frame = frame
        self.headings = [heading(name) for name in frame.columns]
        self.columns = [frame.iloc[:, i].reset_index(drop=True) for i in range(frame.shape[1])]
        if with_index:
            # A first row of nothing but numbers could be data, whereas one that begins with an empty cell is a header.
            name = heading(frame.index.name)
            self.headings.insert(0, "" if name.isdigit() else name)
            self.columns.insert(0, frame.index.to_flat_index().to_series().reset_index(drop=True))

    @classmethod
    def of_pairs(cls, frame: Any) -> "Table":
        """The ends may be in the index, as after groupby, and it may name the rows of an adjacency matrix."""
        if frame.index.nlevels > 1:
            if None in frame.index.names and frame.shape[1] > 1:  # as after concat, whose row numbers look like ids
                raise Error(
                    "the index of the table has a level without a name, so it is not clear whether it holds nodes",
                    "if the ends are among the columns, use reset_index(drop=True); else name the levels: rename_axis",
                )
            return cls(frame.reset_index(allow_duplicates=True), with_index=False)
        only_numbers_rows = frame.index.name is None and frame.index.dtype.kind in "iu"
        is_matrix = len(frame) == frame.shape[1] > 3 and set(frame.index) == set(frame.columns)
        return cls(frame, with_index=is_matrix or not only_numbers_rows)

    def values(self, position: int) -> list[Any]:
        """The distinct values of a column, without gaps."""
        column = self.columns[position].dropna()
        try:
            return list(column.drop_duplicates().tolist())
        except TypeError:  # lists cannot be hashed
            return list(column.tolist())

    def write(self, path: Path) -> Path:
        frame = sys.modules["pandas"].DataFrame(dict(enumerate(map(_cells, self.columns))))
        frame.to_csv(path, header=self.headings, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        return path
