"""Writing the graphs of NetworkX and PyTorch Geometric in formats that gae-load reads."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error
from ._names import plain, text_of
from ._tables import as_array, is_gap

SIDE_ATTRIBUTE = "bipartite"  # NetworkX's convention: 0 for the first side and 1 for the second
NODE_ARRAYS = ("x", "y")  # the features and labels of a Data


def _attribute(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, (list, tuple)):
        return [_attribute(item) for item in value]
    # JSON has no NaN or infinity. As text, they get the loader's error if the attribute is used.
    is_number = isinstance(value, int) and abs(value) < 2**63 or isinstance(value, float) and math.isfinite(value)
    return value if is_number else str(value)


def _attributes(data: dict[Any, Any]) -> dict[str, Any]:
    return {
        str(name): _attribute(value) for name, value in data.items() if name != SIDE_ATTRIBUTE and not is_gap(value)
    }


def _edges_across_sides(graph: Any) -> list[tuple[Any, Any, Any]]:
    """The loader tells a node's side by the end of the edges at which it stands, so each must start on the first."""
    sides = dict(graph.nodes(data=SIDE_ATTRIBUTE))
    if any(side not in (0, 1) for side in sides.values()):
        if graph.is_directed():
            return list(graph.edges(data=True))
        raise Error("the graph does not say on which side each node is", "set each node's 'bipartite' to 0 or 1")
    for node, degree in graph.degree:
        if sides[node] and not degree:
            raise Error(
                f"the node {node!r} has no edges, so it cannot be put on the second side",
                "remove such nodes from the graph; a row in target_features adds them again",
            )
    for a, b in graph.edges():
        if sides[a] == sides[b]:
            raise Error(f"the edge from {a!r} to {b!r} stays on one side", "remove it, or leave bipartite=True out")
    return [(b, a, data) if sides[a] else (a, b, data) for a, b, data in graph.edges(data=True)]


def write_networkx(graph: Any, path: Path, directed: bool, bipartite: bool) -> Path:
    """As node-link JSON, which keeps the order of the nodes, those without edges, and the attributes."""
    if bipartite:
        edges = _edges_across_sides(graph)
    else:
        edges = (graph.to_directed(as_view=True) if directed else graph).edges(data=True)
    texts = {node: text_of(node) for node in graph}
    nodes = [{"id": texts[node], "attributes": _attributes(data)} for node, data in graph.nodes(data=True)]
    links = [{"source": texts[a], "target": texts[b], "attributes": _attributes(data)} for a, b, data in edges]
    path.write_text(json.dumps({"nodes": nodes, "links": links}))
    return path


def write_geometric(data: Any, path: Path, bipartite: bool) -> Path:
    """As a list of edges, since a matrix would add up repeats and lose the edges that weigh 0."""
    if getattr(data, "batch", None) is not None:
        raise Error("a Batch holds several graphs", "give one Data, or save the graphs as files in a folder")
    edges = as_array(data.edge_index)
    weights = getattr(data, "edge_weight", None)
    if weights is None:
        weights = getattr(data, "edge_attr", None)
    arrays: dict[str, Any] = {
        key: as_array(getattr(data, key)) for key in NODE_ARRAYS if getattr(data, key, None) is not None
    }
    # Their rows are the nodes. Without them, a self-loop keeps a node that has no edges.
    alone = np.zeros(0, int) if arrays or bipartite else np.setdiff1d(np.arange(data.num_nodes), edges)
    arrays["edge_index"] = np.hstack([edges, [alone, alone]])
    if weights is not None and math.prod(weights.shape) == edges.shape[1]:
        arrays["edge_weight"] = np.append(as_array(weights), np.zeros(len(alone)))
    np.savez(path, **arrays)
    return path
