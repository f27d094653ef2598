"""The graph, features and labels of one call, as the files and options of gae-load."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _alignment as alignment
from ._errors import Error
from ._graphs import write_geometric, write_networkx
from ._names import SIDES, Names, by_text, plain, text_of
from ._programs import ask, path_argument
from ._results import Dataset
from ._tables import (
    Table,
    are_numerals,
    as_array,
    as_numbers,
    as_pairs,
    heading,
    is_a,
    is_frame,
    is_gap,
    is_series,
    is_sparse,
    write_matrix,
    write_pairs,
    write_rows,
)

OPTIONS = {"FEATURES": "--features", "TARGET_FEATURES": "--target-features", "LABELS": "--labels"}
ID_ROLES = ("ids", "graphs")
LABEL_SEPARATOR = "|"


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def _has_ids(labels: object) -> bool:
    return is_series(labels) or isinstance(labels, Mapping)


def _is_several(label: object) -> bool:
    return isinstance(label, (list, tuple, set, frozenset))


class Inputs:
    """Writes what is in memory to `scratch`.

    `files` has the paths by the pipeline's variables, `flags` the options for gae-load, and `names` the user's values.
    `like` has the options by which the pipeline makes gae-load follow a checkpoint, if there is one, and `memory` is
    its limit.
    """

    def __init__(self, scratch: Path, flags: list[str], like: list[str], memory: str | None) -> None:
        self.files: dict[str, str] = {}
        self.flags = list(flags)
        self.names = Names()
        self._scratch = scratch
        self._like = like
        self._limit = [f"--memory={memory}"] if memory else []
        self._tables: dict[str, Table] = {}  # by variable
        self._nodes: list[Any] = []  # of a NetworkX graph, in its order
        self._ends: list[dict[str, Any]] = []  # the ids at either end of listed edges
        self._described: list[Any] = []  # the ids of the features' rows

    def add(self, graph: Any, features: Any, target_features: Any, labels: Any) -> None:
        given = {"DATA": graph, "FEATURES": features, "TARGET_FEATURES": target_features, "LABELS": labels}
        for variable, value in given.items():
            if is_path(value):
                self.files[variable] = path_argument(value)
            elif value is not None:
                write = {"DATA": self._write_graph, "LABELS": self._write_labels}.get(variable, self._write_features)
                self.files[variable] = str(write(value, variable))
        if not is_path(features) and not is_path(target_features):
            self._type_categories()
            if is_frame(features) or is_frame(target_features):
                self._add_flags("--feature-header", "yes")
        # A name such as `cora` is no file until the pipeline has fetched it.
        if not os.path.exists(self.files.get("DATA", "")):
            return
        if self._tables or self._ends or not (labels is None or is_path(labels)):
            roles = self._ask_roles()
            self._name_by_roles(roles)
            self._check_alignment(roles, labels)

    def _add_flags(self, *flags: str) -> None:
        """They go before the user's, since an option takes its last value."""
        self.flags[:0] = flags

    def _add_ids(self, ids: Iterable[Any], side: str | None) -> None:
        self.names.ids.append((side, by_text(ids, "ids")))

    def _add_described(self, ids: list[Any], variable: str) -> None:
        self._add_ids(ids, "target" if variable == "TARGET_FEATURES" else "source")
        if variable == "FEATURES":
            self._described = ids

    def _add_ends(self, sources: Iterable[Any], targets: Iterable[Any]) -> None:
        """The graph's own types win over those of the other inputs."""
        self._ends = [by_text(sources, "ids"), by_text(targets, "ids")]
        self.names.ids[:0] = zip(SIDES, self._ends)

    def _write_table(self, table: Table, variable: str, name: str) -> Path:
        self._tables[variable] = table
        return table.write(self._scratch / f"{name}.csv")

    def _write_graph(self, graph: Any, variable: str) -> Path:
        graph = graph.to_frame(graph.name or "weight") if is_series(graph) else graph  # as from groupby().size()
        if is_frame(graph):
            self._add_flags("--edge-header", "yes")
            return self._write_table(Table.of_pairs(graph), variable, "graph")
        if is_a(graph, "networkx", "Graph"):
            return self._write_networkx(graph)
        if getattr(graph, "edge_index", None) is not None:
            return write_geometric(graph, self._scratch / "graph.npz", "--bipartite" in self.flags)
        if is_sparse(graph) or (hasattr(graph, "shape") and as_array(graph).dtype.kind in "biuf"):
            return write_matrix(graph, self._scratch / "graph", "graph")
        if not isinstance(graph, (list, tuple, np.ndarray)):
            raise Error(
                f"cannot take a {type(graph).__name__} as a graph",
                "give a path, a pandas table, a list of pairs, a SciPy or NumPy matrix, a NetworkX graph, or a "
                "PyTorch Geometric Data with an edge_index",
            )
        pairs = as_pairs(graph)
        self._add_ends((a for a, _ in pairs), (b for _, b in pairs))
        self._add_flags("--edge-header", "yes")
        return write_pairs(pairs, self._scratch / "graph.csv")

    def _write_networkx(self, graph: Any) -> Path:
        self._nodes = list(graph)
        self._add_ids(graph, None)
        bipartite = "--bipartite" in self.flags
        if graph.is_directed() and not bipartite and "--no-directed" not in self.flags:
            self._add_flags("--directed")
        # Which end of an undirected edge comes first means nothing, so a checkpoint must not lend it a meaning.
        if self._like and not graph.is_directed() and not bipartite:
            self._add_flags("--no-bipartite", *([] if "--directed" in self.flags else ["--no-directed"]))
        return write_networkx(graph, self._scratch / "graph.json", "--directed" in self.flags, bipartite)

    def _write_features(self, features: Any, variable: str) -> Path:
        name = variable.lower()
        if is_series(features):
            features = features.to_frame("feature" if features.name is None else features.name)
        if is_frame(features):
            return self._write_table(Table(features, with_index=True), variable, name)
        if not isinstance(features, Mapping):
            alignment.check_rows_without_ids(self._nodes, "features")
            return write_matrix(features, self._scratch / name, "features")
        self._add_described(list(features), variable)
        rows = as_numbers([plain(row) for row in features.values()], "features").reshape(len(features), -1)
        np.savez(self._scratch / f"{name}.npz", x=rows, node_names=[text_of(node) for node in features])
        return self._scratch / f"{name}.npz"

    def _write_labels(self, labels: Any, variable: str) -> Path:
        if is_frame(labels):
            self._add_flags("--label-header", "yes")
            return self._write_table(Table(labels, with_index=True), variable, "labels")
        if _has_ids(labels):
            return self._write_labels_by_id(labels)
        alignment.check_rows_without_ids(self._nodes, "labels")
        if len(getattr(labels, "shape", ())) == 1:
            labels = labels.tolist()
        if not isinstance(labels, (list, tuple)):
            return write_matrix(labels, self._scratch / "labels", "labels")
        if any(_is_several(plain(label)) for label in labels):
            raise Error("a list has one label for each node", "give several labels as a dictionary of lists by node")
        self.names.classes = by_text((label for label in labels if not is_gap(label)), "labels")
        np.save(self._scratch / "labels.npy", ["" if is_gap(label) else text_of(label) for label in labels])
        return self._scratch / "labels.npy"

    def _write_labels_by_id(self, labels: Any) -> Path:
        # A series keeps its names, since the loader leaves a column of features with the labels' heading out.
        id_heading, label_heading = (labels.index.name, labels.name) if is_series(labels) else (None, None)
        given = [(node, plain(label)) for node, label in labels.items() if not is_gap(label)]
        lists = [sorted(label, key=str) if _is_several(label) else [label] for _, label in given]
        self._add_ids((node for node, _ in given), "source")
        self.names.classes = by_text((label for several in lists for label in several), "labels")
        self._add_flags("--label-header", "yes", "--label-id-column", "1", "--label-column", "2")
        if any(_is_several(label) for _, label in given):
            if any(LABEL_SEPARATOR in text for text in self.names.classes):
                raise Error(f"a label contains '{LABEL_SEPARATOR}', which stands between a node's labels", "rename it")
            self._add_flags("--label-separator", LABEL_SEPARATOR)
        cells = [LABEL_SEPARATOR.join(map(text_of, several)) or "[]" for several in lists]
        header = (heading(id_heading) or "id", heading(label_heading) or "label")
        rows = ((text_of(node), cell) for (node, _), cell in zip(given, cells))
        return write_rows([header, *rows], self._scratch / "labels.csv")

    def _type_categories(self) -> None:
        """In CSV, a categorical column of numbers looks like a quantity. One of ids has no repeats."""
        for variable in ("FEATURES", "TARGET_FEATURES"):
            table = self._tables.get(variable)
            for name, column in zip(table.headings, table.columns) if table else ():
                if column.dtype.name == "category" and are_numerals(column.cat.categories):
                    if name not in ("label", "class") and not name.isdigit() and not column.is_unique:
                        self._add_flags("--column-type", f"{name}=category")

    def _ask_roles(self) -> dict[str, list[str]]:
        """For each pandas table, the role that the loader gives each column. This costs one more load."""
        files = [word for key, option in OPTIONS.items() if key in self.files for word in (option, self.files[key])]
        arguments = [self.files["DATA"], *files, "--real-labels", *self._like, *self._limit, *self.flags]
        output = self._scratch / "dataset.h5"
        accounts = ask("gae-load", *arguments, "--output", output, scratch=self._scratch)["tables"]
        roles = {account["path"]: [column["role"] for column in account["columns"]] for account in accounts}
        return {variable: roles.get(self.files[variable], []) for variable in self._tables}

    def _name_by_roles(self, roles_by_table: dict[str, list[str]]) -> None:
        """Collect the values of the columns that hold ids and classes."""
        for variable, roles in roles_by_table.items():
            table = self._tables[variable]
            if "source" in roles:
                self._add_ends(table.values(roles.index("source")), table.values(roles.index("target")))
            elif variable == "DATA":  # an adjacency matrix
                self._add_ends(table.frame.index, table.frame.columns)
            elif "ids" in roles:
                self._add_described(table.values(roles.index("ids")), variable)
            if roles.count("labels") == 1 and (variable == "LABELS" or "LABELS" not in self.files):
                values = table.values(roles.index("labels"))
                self.names.classes = by_text((value for value in values if not _is_several(value)), "labels")

    def _check_alignment(self, roles_by_table: dict[str, list[str]], labels: Any) -> None:
        """The first of a table's roles is that of its index."""
        dataset = Dataset(self._scratch / "dataset.h5")
        if self._ends and not dataset.sides:
            alignment.check_ends_of_one_set(*self._ends)
        by_index = []
        for variable, roles in roles_by_table.items():
            index, what = self._tables[variable].frame.index, variable.lower().replace("_", " ")
            if variable == "DATA" or any(role in ID_ROLES for role in roles[1:]):
                continue
            if alignment.is_row_numbers(index):
                alignment.check_rows_without_ids(self._nodes, what)
                if variable != "LABELS" and roles[:1] == ["ids"]:
                    ids = dataset.ids_of(SIDES[variable == "TARGET_FEATURES"]) if dataset.sides else dataset.ids
                    alignment.check_row_numbers_as_ids(len(index), ids, what)
            elif not any(role in ID_ROLES for role in roles):
                raise Error(
                    f"neither the index of the {what} nor any of their columns names the graph's nodes",
                    "make the nodes their index; if the rows are simply in order, use reset_index(drop=True)",
                )
            by_index += [variable] if roles and roles[0] in ID_ROLES else []
        # If the index of the features has the ids, so has that of the labels.
        if (is_series(labels) or "LABELS" in by_index) and "FEATURES" not in by_index:
            alignment.check_index_of_labels(labels.index, dataset.graphs or dataset.ids)
        if not (labels is None or is_path(labels) or _has_ids(labels) or is_frame(labels) or dataset.graphs):
            # Of a stored dataset, the user may know no other order than that of the numbers from 0.
            is_stored = self.files["DATA"].endswith("/dataset.h5")
            described = self._described or (range(len(dataset.ids)) if is_stored else [])
            alignment.check_labels_without_ids(list(map(text_of, described)), dataset.ids)
