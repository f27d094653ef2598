"""Refusing inputs that could be matched to nodes in two ways. A wrong guess would give each node another's data."""

from typing import Any

from ._errors import Error
from ._names import WHOLE_NUMBER, text_of


def is_row_numbers(index: Any) -> bool:
    """Whether a pandas index is the one that a table gets when it is given none."""
    return index.name is None and index.tolist() == list(range(len(index)))


def check_ends_of_one_set(sources: dict[str, Any], targets: dict[str, Any]) -> None:
    """Both have ids by their text, which is all that the loader sees."""
    for text, source in sources.items():
        if targets.get(text, source) != source:
            raise Error(
                f"the source {source!r} and the target {targets[text]!r} are both written as {text}, so they would "
                "become one node",
                "give both columns one type; or, if they are two kinds of node, give bipartite=True",
            )


def check_rows_without_ids(nodes: list[Any], what: str) -> None:
    """Such rows follow the graph's own list of `nodes`. If those are numbers, the user may expect their order."""
    texts = [text_of(node) for node in nodes]  # NetworkX reads the numbers of an edge list as strings
    if all(map(WHOLE_NUMBER.fullmatch, texts)) and texts != sorted(texts, key=int):
        raise Error(
            f"the {what} have no ids, and the graph's nodes are numbers that are not in order, so it is not clear "
            "which row is whose",
            "give a dictionary by node, or a pandas table whose index has the nodes and a name, such as 'id'",
        )


def check_row_numbers_as_ids(rows: int, ids: list[str], what: str) -> None:
    """An index that only counts from 0 was taken for ids. That shifts every row if the nodes count from 1."""
    if beyond := set(ids).difference(map(str, range(rows))):
        raise Error(
            f"the index of the {what} only numbers their rows from 0, but the graph has the node {min(beyond)}, so it "
            "is not clear which row is whose",
            "make the nodes their index, as with table.set_index(COLUMN_OF_IDS) or table.set_axis(LIST_OF_IDS)\n"
            "if the numbers are the nodes, give the index a name: table.rename_axis('id')",
        )


def check_labels_without_ids(described: list[str], ids: list[str]) -> None:
    """Such labels follow `ids`, the dataset's order. The user may expect that of `described`, the features' rows."""
    if described != ids[: len(described)]:
        raise Error(
            "the labels have no ids, and the nodes have more than one order, so it is not clear which label is whose",
            "give a dictionary by node, or a pandas series whose index has the nodes",
        )


def check_index_of_labels(index: Any, ids: list[str]) -> None:
    """The index is taken for ids, but in `table["label"]` it only numbers the rows. `ids` is in the dataset's order."""
    if index.name is not None or index.dtype.kind not in "iu":
        return
    numbers = index.tolist()
    if list(map(str, numbers)) == ids or not all(0 <= number < len(ids) for number in numbers):
        return
    if all(ids[number] == str(number) for number in numbers):
        return
    # The dataset takes its order from a table of nodes. If it is simply sorted, there was none to select rows from.
    if is_row_numbers(index) or ids != sorted(ids, key=lambda text: (len(text), text)):
        raise Error(
            "the index of the labels has no name, so it is not clear whether its numbers are nodes or rows",
            "if they number a table's rows, take the labels from table.set_index(COLUMN_OF_IDS)\n"
            "if they are the nodes, give the index a name: labels.rename_axis('id')",
        )
