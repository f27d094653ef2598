"""A finished run: its results, and questions to its model."""

import html
import json
import shlex
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ._checkpoints import prefix_of, weights_digest
from ._errors import Error
from ._names import SIDES, Names, complete, plain, text_of
from ._programs import StrPath, ask, call, path_argument
from ._results import Columns, Dataset, as_table, read_embeddings, read_predictions, read_table
from ._tables import Table, as_pairs, is_frame, write_pairs, write_rows

# The options of a run's EVAL_FLAGS that say which model is meant and how it is applied, and whether each takes a value.
MODEL_OPTIONS = {
    **dict.fromkeys(["--scope", "--embedding-tensor", "--feed", "--adjacency", "--config", "--map"], True),
    **dict.fromkeys(["--steps", "--learning-rate", "--seed", "--pool"], True),
    **dict.fromkeys(["--align-features", "--same-nodes", "--keep-optimizer", "--carry-weights"], False),
}
# Any other kind of run has saved a model that needs no more than these.
DATA_OPTIONS = ("--align-features", "--same-nodes")
# The settings that change when a run's results do.
IDENTITY = ("kind", "dataset", "model", "start", "resaved")


class Run:
    """A run's folder. Its tables are pandas' if pandas is installed, and else dictionaries of columns."""

    __module__ = "gae"

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path_argument(path)).absolute()
        """The run's folder."""
        self._settings, self._scores = self._read_state()
        self._names = Names.load(self.path, self._settings["dataset"])
        self.kind: str = self._settings["kind"]
        """The function that made it, such as "pretrain"."""
        self.metrics: dict[str, Any] = json.loads(self._scores)
        """The scores, as in metrics.json."""

    def __repr__(self) -> str:
        return f"<gae.Run of {self.kind} in {str(self.path)!r}>"

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        """The report, in a frame so that its styles and the notebook's stay apart."""
        self._check_unchanged()
        page = html.escape((self.path / "report.html").read_text(encoding="utf-8", errors="replace"))
        style = "width: 100%; height: 48em; border: 0"
        return f'<iframe sandbox title="{html.escape(self.path.name)}" style="{style}" srcdoc="{page}"></iframe>'

    @property
    def checkpoint(self) -> Path:
        """The run's model. A run of embed or predict has none of its own, so this is the one that it was given."""
        self._check_unchanged()
        if self.kind not in ("embed", "predict"):
            return self.path / "final"
        given = Path(self._settings["CKPT"])
        # A night's run keeps its classifier in a folder beside its encoder.
        for place in (given / "classifier", given) if (given / "classifier").is_dir() else (given,):
            prefix = prefix_of(str(place))
            if weights_digest(prefix) == self._settings["start"]:
                return prefix
        raise Error(f"the checkpoint '{given}' has changed since '{self.path}' was made", "make the run again")

    @property
    def dataset(self) -> Path:
        """The run's dataset.h5."""
        self._check_unchanged()
        return self.path / "dataset.h5"

    @cached_property
    def embeddings(self) -> Any:
        """A row for each node, by its id; with two sides by (side, id), and in a collection by (graph, id).

        Without pandas this is a dictionary of vectors.
        """
        self._check_unchanged()
        if "classifier" not in self.metrics:
            return read_embeddings(self.path / "embeddings.h5", self._dataset)
        with _scratch() as scratch:
            self._evaluate(scratch, "--embeddings", scratch / "embeddings.h5")
            return read_embeddings(scratch / "embeddings.h5", self._dataset)

    @cached_property
    def predictions(self) -> Any:
        """Each node's `label` and its `probability`, with the same index as the embeddings.

        For classify and predict these are the classifier's. Other runs give those of a logistic regression for the
        nodes without a label, or None if no node has one.
        """
        self._check_unchanged()
        dataset = self._dataset
        if "classifier" in self.metrics:
            columns = read_predictions(self.path / "predictions.csv", dataset, self.metrics["classifier"], self._names)
            return as_table(columns, by_node=True)
        if not dataset.classes:
            return None
        with _scratch() as scratch:
            columns = self._table(scratch, "--predictions")
        classes = complete(self._names.classes, dataset.classes)
        return as_table(dataset.typed(columns) | {"label": [classes[text] for text in columns["label"]]}, by_node=True)

    def score(self, pairs: Any, flags: str = "") -> Any:
        """`source`, `target`, `score`, `probability` and `is_edge` for each pair, in order. Unknown ids score NaN.

        `pairs` is a list of pairs, an array, a path, or a pandas table, whose index the result then keeps. Here and
        below, `flags` has more options for gae-eval.
        """
        with _scratch() as scratch:
            options: list[StrPath] = ["--pairs-header", "yes", "--pairs", scratch / "pairs.csv"]
            if isinstance(pairs, (str, Path)):
                options = ["--pairs", path_argument(pairs)]
            elif is_frame(pairs):
                Table.of_pairs(pairs).write(scratch / "pairs.csv")
            else:
                pairs = as_pairs(pairs)
                write_pairs(pairs, scratch / "pairs.csv")
                options += ["--source-column", "1", "--target-column", "2"]
            if hasattr(pairs, "__len__") and not len(pairs):
                return as_table({key: [] for key in (*SIDES, "score", "probability", "is_edge")})
            columns = self._dataset.typed(self._table(scratch, *options, *shlex.split(flags), "--pair-scores"))

        # In a collection, a pair has a row for each graph that has its nodes.
        if isinstance(pairs, (str, Path)) or self._dataset.graphs:
            return as_table(columns)
        if len(columns["score"]) != len(pairs):
            raise Error(f"{len(pairs)} pairs gave {len(columns['score'])} scores", "remove rows that are no pairs")
        if is_frame(pairs):
            return as_table(_with_unknown_ids(columns, pairs, self._dataset)).set_axis(pairs.index)
        return as_table(columns | {side: [plain(pair[end]) for pair in pairs] for end, side in enumerate(SIDES)})

    def top_links(self, k: int | None = None, nodes: Any = None, per_node: bool = False, flags: str = "") -> Any:
        """The `k` likeliest links that the graph lacks, by default 100.

        With `per_node`, or with `nodes`, which is an id or a list of them, it is the `k` best of each, by default 10.
        """
        option = "--node-links" if per_node or nodes is not None else "--top-links"
        return self._search(option, k, nodes, SIDES[0], flags)

    def similar(self, nodes: Any = None, k: int | None = None, side: str | None = None, flags: str = "") -> Any:
        """The `k` nearest by cosine, by default 10, of every node or of `nodes`, which is an id or a list of them.

        With two sides, `side` is "source" or "target", or each id comes as (side, id). An id that both sides have
        needs one of these.
        """
        if side not in (None, *SIDES):
            raise Error(f"the side is {side!r}", "give 'source' or 'target'")
        if side and nodes is None:
            nodes = list(self._dataset.values[side].values())
        return self._search("--similar", k, nodes, side, flags)

    def _search(self, option: str, k: int | None, nodes: Any, side: str | None, flags: str) -> Any:
        with _scratch() as scratch:
            options: list[StrPath] = [] if k is None else ["--top-k", str(k)]
            if nodes is not None:
                options += ["--nodes", write_rows(self._node_rows(nodes, side), scratch / "nodes.csv")]
            return as_table(self._dataset.typed(self._table(scratch, *options, *shlex.split(flags), option)))

    def _node_rows(self, nodes: Any, side: str | None) -> list[tuple[str, ...]]:
        """A tuple is one id if the graph has it, and else several."""
        dataset = self._dataset

        def find(node: Any) -> list[tuple[str, str]]:
            """The id and side of each node that it can mean."""
            sides = [side] if side else SIDES if dataset.sides else SIDES[:1]
            found = [(text_of(node), s) for s in sides if text_of(node) in dataset.values[s]]
            if not found and dataset.sides and isinstance(node, tuple) and len(node) == 2 and node[0] in sides:
                return [(text_of(node[1]), node[0])] if text_of(node[1]) in dataset.values[node[0]] else []
            return found

        nodes = plain(nodes)
        is_one = isinstance(nodes, (str, bytes)) or not isinstance(nodes, Iterable)
        rows: list[tuple[str, ...]] = [("id", "side")] if dataset.sides else []
        for node in [nodes] if is_one or (isinstance(nodes, tuple) and find(nodes)) else nodes:
            found = find(node)
            if len(found) > 1:
                raise Error(f"both sides of the graph have the id {node!r}", "give side='source' or side='target'")
            if not found:
                example = next(iter(dataset.values[side or SIDES[0]].values()))
                kind = side if side and dataset.sides else "node"
                raise Error(f"the graph has no {kind} {node!r}", f"give ids as the embeddings have them: {example!r}")
            rows.append(found[0] if dataset.sides else found[0][:1])
        return rows

    def _table(self, scratch: Path, *options: StrPath) -> Columns:
        """The table that the last of `options` asks for."""
        self._evaluate(scratch, "--raw-ids", *options, scratch / "result.csv")
        return read_table(scratch / "result.csv")

    def _evaluate(self, scratch: Path, *options: StrPath) -> None:
        model = ["--checkpoint", str(self.checkpoint), "--data", str(self.path / "dataset.h5"), *self._model_options()]
        call("gae-eval", *model, *options, show="progress", scratch=scratch)

    def _model_options(self) -> list[str]:
        """Those with which the run's own evaluation opened the model, so that answers agree with its embeddings."""
        is_embed = self.kind == "embed"
        repeated = ("STEPS", "CONFIG", "THREADS") if is_embed else ("THREADS",)
        options = [f"--{key.lower()}={self._settings[key]}" for key in repeated if key in self._settings]
        wanted = DATA_OPTIONS if "classifier" in self.metrics else MODEL_OPTIONS
        words = iter(shlex.split(self._settings.get("EVAL_FLAGS", "")))
        for word in words:
            if word.partition("=")[0] in wanted:
                options += [word, next(words)] if MODEL_OPTIONS.get(word) else [word]
        return options

    @cached_property
    def _dataset(self) -> Dataset:
        return Dataset(self.dataset, self._names)

    def _read_state(self) -> tuple[dict[str, str], bytes]:
        settings = ask("gae-folder", "show", self.path)["settings"]
        if "dataset" not in settings or not (self.path / "metrics.json").is_file():
            raise Error(f"'{self.path}' holds no finished run", "repeat the call or command that began it")
        return settings, (self.path / "metrics.json").read_bytes()

    def _check_unchanged(self) -> None:
        """Results are read when they are first used, and must not then be those of a later run in the same folder."""
        settings, scores = self._read_state()
        if scores != self._scores or any(settings.get(key) != self._settings.get(key) for key in IDENTITY):
            raise Error(
                f"'{self.path}' has been replaced or trained further since this object was made",
                "use the object that the later call returned, or gae.open() the folder again",
            )


def _with_unknown_ids(columns: Columns, pairs: Any, dataset: Dataset) -> Columns:
    """A pair without a score has an id that the run does not know. Its value is taken from the user's table."""
    rows = np.flatnonzero(np.isnan(columns["score"]))
    for row, cells in zip(rows, pairs.iloc[rows].itertuples(index=False)):
        given = {text_of(cell): cell for cell in cells}
        for side in SIDES:
            text = text_of(columns[side][row])
            if text not in dataset.values[side]:
                columns[side][row] = given.get(text, columns[side][row])
    return columns


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gae-") as folder:
        yield Path(folder)


def open(path: StrPath) -> Run:
    """Open a finished run, whether Python or the command line made it."""
    return Run(path)
