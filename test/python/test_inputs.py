"""Each kind of input gives what the command line gives for the file that its own library writes."""

import json
import types
from pathlib import Path

import gae
import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp
from support import NODES, QUICK, ROOT, InScratch, pairs, pipeline, vectors

NAMES = [f"n{i}" for i in range(NODES)]


def adjacency(size=NODES):
    return sp.coo_matrix((np.arange(1.0, 3 * NODES + 1), tuple(np.array(pairs()).T)), shape=(size, size))


class Inputs(InScratch):
    def test_paths(self):
        edges, features, labels = (ROOT / f"data/example/{name}.csv" for name in ("edges", "features", "labels"))
        run = gae.pretrain(edges, features=str(features), labels=labels, config="vgae", seed=2, **QUICK)
        variables = f"DATA={edges}", f"FEATURES={features}", f"LABELS={labels}", "CONFIG=vgae", "SEED=2"
        self.assert_same_run(run, pipeline("pretrain", *variables))

    def test_headings_that_are_numbers_are_no_node(self):
        values = np.random.default_rng(0).random((NODES, 3))
        features = pd.DataFrame(values, index=pd.Index(NAMES, name=0), columns=[5, 2, 7])
        self.assertEqual(sorted(gae.embed("base", pairs(NAMES), features=features).embeddings.index), sorted(NAMES))

    def test_tables_with_mixed_columns_and_gaps(self):
        edges = pd.DataFrame(pairs(NAMES), columns=["from", "to"])
        edges.insert(0, "weight", np.arange(len(edges)) % 4 + 0.5)
        count = NODES + 1
        features = pd.DataFrame(
            {
                "income": np.where(np.arange(count) % 7, np.arange(count) ** 2 * 100.0, np.nan),
                "visits": pd.array([i % 9 if i % 5 else None for i in range(count)], dtype="Int64"),
                "country": pd.Categorical([["DE", "US", ' a,"b"', None][i % 4] for i in range(count)]),
                "zone": pd.Categorical([[10, 20, 35][i % 3] for i in range(count)]),
                "since": [pd.Timestamp("2020-01-01") + pd.Timedelta(days=i * i) if i else pd.NaT for i in range(count)],
                "member": np.arange(count) % 3 == 0,
                "tags": [["vip", "eu"][: i % 3] for i in range(count)],
                "z": list(vectors(count)),
            },
            index=pd.Index([*NAMES, "alone"], name="user"),
        ).sample(frac=1, random_state=0)
        labels = pd.Series(["even", "odd"] * 15, index=NAMES[:30], name="kind").sample(frac=1, random_state=1)
        run = gae.pretrain(edges, features=features, labels=labels, weighted=True, **QUICK)

        edges.to_csv("edges.csv", index=False)
        features.assign(z=features["z"].map(np.ndarray.tolist)).to_csv("features.csv", quoting=2)
        labels.to_csv("labels.csv")
        files = "DATA=edges.csv", "FEATURES=features.csv", "LABELS=labels.csv"
        self.assert_same_run(run, pipeline("pretrain", *files, "LOAD_FLAGS=--weighted --column-type zone=category"))
        self.assertIn("alone", run.embeddings.index)

    def test_ids_in_a_column_and_ends_in_the_index(self):
        edges = pd.DataFrame(pairs(), columns=["source", "target"])
        features = pd.DataFrame(vectors(), columns=list("abcd")).assign(id=range(NODES)).sample(frac=1, random_state=0)
        features = features.reset_index(drop=True)
        edges.to_csv("edges.csv", index=False)
        features.to_csv("features.csv", index=False)
        expected = pipeline("pretrain", "DATA=edges.csv", "FEATURES=features.csv")
        self.assert_same_run(gae.pretrain(edges.set_index(["source", "target"]), features, **QUICK), expected)
        by_index = features.set_index("id").rename_axis(None)
        self.assert_same_run(gae.pretrain(edges, by_index, **QUICK), expected)

    def test_times(self):
        edges = pd.DataFrame(pairs(), columns=["a", "b"])
        edges["sent"] = pd.date_range("2024-01-01", periods=len(edges), freq="7h", tz="Europe/Paris")
        edges.to_csv("edges.csv", index=False)
        run = gae.pretrain(edges, directed=True, load_flags=["--time-column", "sent"], **QUICK)
        self.assert_same_run(run, pipeline("pretrain", "DATA=edges.csv", "LOAD_FLAGS=--directed --time-column sent"))

    def test_two_sides(self):
        edges = pd.DataFrame(pairs(), columns=["user_id", "item_id"])
        users = pd.DataFrame({"age": vectors()[:, 0]}).rename_axis("user_id")
        items = pd.DataFrame({"shelf": pd.Categorical(np.arange(NODES) % 3)}).rename_axis("item_id")
        edges.to_csv("edges.csv", index=False)
        users.to_csv("users.csv")
        items.to_csv("items.csv")
        run = gae.pretrain(edges, users, target_features=items, **QUICK)
        files = "DATA=edges.csv", "FEATURES=users.csv", "TARGET_FEATURES=items.csv"
        self.assert_same_run(run, pipeline("pretrain", *files, "LOAD_FLAGS=--column-type shelf=category"))

    def test_pairs_and_dictionaries(self):
        Path("edges.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs(NAMES)))
        features = dict(zip(NAMES[::-1], vectors()))
        labels = {name: ["x", "y"][: 1 + i % 2] if i % 3 else ["z"] for i, name in enumerate(NAMES)}
        np.savez("features.npz", x=vectors(), node_names=NAMES[::-1])
        Path("labels.json").write_text(json.dumps(labels))
        run = gae.pretrain(pairs(NAMES), features, labels, **QUICK)
        self.assert_same_run(run, pipeline("pretrain", "DATA=edges.csv", "FEATURES=features.npz", "LABELS=labels.json"))

    def test_matrices(self):
        matrix, features, labels = adjacency(NODES + 2), vectors(NODES + 2), np.arange(NODES + 2) % 2
        sp.save_npz("graph.npz", matrix)
        np.save("features.npy", features)
        np.save("labels.npy", labels)
        files = "DATA=graph.npz", "FEATURES=features.npy", "LABELS=labels.npy"
        expected = pipeline("pretrain", *files, "LOAD_FLAGS=--weighted")
        for graph, rows in (sp.lil_array(matrix), sp.csc_array(features)), (matrix.toarray(), features.tolist()):
            run = gae.pretrain(graph, rows, labels, weighted=True, **QUICK)
            self.assert_same_run(run, expected)
            self.assert_same_values(run.embeddings.index, range(NODES + 2))

    def test_a_table_that_is_an_adjacency_matrix(self):
        ids = list(range(100, 100 + NODES))
        table = pd.DataFrame(adjacency().toarray(), index=ids, columns=ids)
        table.to_csv("matrix.csv")
        run = gae.pretrain(table, **QUICK)
        self.assert_same_run(run, pipeline("pretrain", "DATA=matrix.csv"))
        self.assert_same_values(run.embeddings.index, ids)

    def test_a_stack_of_matrices(self):
        stack = np.stack([nx.to_numpy_array(nx.Graph(pairs(seed=seed))) for seed in range(3)])
        np.save("stack.npy", stack)
        run = gae.pretrain(stack, **QUICK)
        self.assert_same_run(run, pipeline("pretrain", "DATA=stack.npy"))
        self.assert_same_values(run.embeddings.index, [(graph, node) for graph in range(3) for node in range(NODES)])

    def test_networkx(self):
        for kind, flags in (nx.Graph, "--weighted"), (nx.MultiDiGraph, "--weighted --directed"):
            graph = kind()
            graph.add_node("alone", size=1.5, group="odd")
            graph.add_weighted_edges_from((a, b, 1.0 + i % 3) for i, (a, b) in enumerate(pairs(NAMES)))
            for i, name in enumerate(NAMES):
                graph.nodes[name].update(size=i / 8, group=["even", "odd"][i % 2])
            nx.write_graphml(graph, "graph.graphml")
            run = gae.pretrain(graph, weighted=True, **QUICK)
            self.assert_same_run(
                run, pipeline("pretrain", "DATA=graph.graphml", f"LOAD_FLAGS={flags}", run=kind.__name__)
            )
            self.assertEqual(list(run.embeddings.index), list(graph))

    def test_networkx_with_two_sides(self):
        graph = nx.Graph((f"item{b}", f"user{a}") for a, b in pairs())
        nx.set_node_attributes(graph, {node: int(node.startswith("item")) for node in graph}, "bipartite")
        index = gae.embed("base", graph, bipartite=True, quiet=True).embeddings.index
        self.assertEqual(set(index), {("target" if "item" in node else "source", node) for node in graph})
        graph.add_node("item99", bipartite=1)
        with self.assertRaisesRegex(gae.Error, "'item99' has no edges"):
            gae.embed("base", graph, bipartite=True)

    def test_an_undirected_graph_takes_no_direction_from_a_checkpoint(self):
        directed = gae.pretrain(nx.DiGraph(pairs()), **QUICK)
        with self.assertRaisesRegex(gae.Error, "direct"):
            gae.embed(directed, nx.Graph(pairs()), quiet=True)

    def test_an_object_like_those_of_pytorch_geometric(self):
        """geometric.py has the real ones."""
        arrays = {"edge_index": np.array(pairs()).T, "x": vectors(NODES + 1), "y": np.arange(NODES + 1) % 2}
        np.savez("data.npz", **arrays)
        run = gae.pretrain(types.SimpleNamespace(**arrays, num_nodes=NODES + 1), **QUICK)
        self.assert_same_run(run, pipeline("pretrain", "DATA=data.npz"))

    def test_such_an_object_keeps_repeats_edges_that_weigh_0_and_nodes_without_edges(self):
        edges = np.array(pairs() + pairs()[:30]).T
        weights = np.arange(edges.shape[1]) % 3
        np.savez("data.npz", edge_index=edges, edge_weight=weights)
        data = types.SimpleNamespace(edge_index=edges, edge_attr=weights[:, None], num_nodes=NODES)
        for name, flags in ("plain", ""), ("counted", "--weighted --repeats count"):
            run = gae.embed("base", data, load_flags=flags, quiet=True)
            self.assertTrue(run.score(pairs())["is_edge"].all())
            self.assert_same_run(run, pipeline("embed", "CKPT=base", "DATA=data.npz", f"LOAD_FLAGS={flags}", run=name))
        data = types.SimpleNamespace(edge_index=edges + 1, num_nodes=NODES + 2)
        self.assert_same_values(gae.embed("base", data, quiet=True).embeddings.index, range(NODES + 2))

    def test_categories_that_are_digits_stay_categories(self):
        features = pd.DataFrame({"zone": pd.Categorical(["10", "20", "35", "20"] * (NODES // 4))}).rename_axis("id")
        with h5py.File(gae.embed("base", pairs(), features, quiet=True).dataset) as file:
            self.assertEqual(sorted(file["features/names"].asstr()), ["zone=10", "zone=20", "zone=35"])

    def test_rows_that_could_be_matched_in_two_ways_are_refused(self):
        edges = pd.DataFrame(pairs(), columns=["source", "target"])
        nodes = pd.DataFrame({"id": range(NODES)[::-1], "size": vectors()[:, 0], "kind": np.arange(NODES) % 2})
        model = gae.pretrain(edges, nodes[["id", "size"]], nodes.set_index("id")["kind"], config="gae", **QUICK)
        for labels in nodes["kind"], nodes["kind"].iloc[5::3], nodes[["kind"]]:
            with self.assertRaisesRegex(gae.Error, "nodes or rows"):
                gae.pretrain(edges, nodes[["id", "size"]], labels)
            with self.assertRaisesRegex(gae.Error, "nodes or rows"):
                gae.classify(model, labels=labels)
        names = pd.DataFrame({"size": vectors()[:, 0]}, index=NAMES)
        with self.assertRaisesRegex(gae.Error, "which label is whose"):
            gae.pretrain(nx.Graph(pairs(NAMES)), names, np.arange(NODES) % 2)
        with self.assertRaisesRegex(gae.Error, "which label is whose"):
            gae.classify(model, labels=np.arange(NODES) % 2)
        for features in vectors(), pd.DataFrame(vectors()):
            for ids in range(NODES), map(str, range(NODES)):
                with self.assertRaisesRegex(gae.Error, "which row is whose"):
                    gae.pretrain(nx.Graph(pairs(ids)), features)
        from_one = pairs(range(1, NODES + 1))
        for graph in from_one, nx.cycle_graph(range(1, NODES + 1)):
            with self.assertRaisesRegex(gae.Error, "only numbers their rows"):
                gae.pretrain(graph, pd.DataFrame(vectors()))
        with self.assertRaisesRegex(gae.Error, "only numbers their rows"):
            gae.pretrain(from_one, target_features=pd.DataFrame(vectors()), bipartite=True)
        with self.assertRaisesRegex(gae.Error, "names the graph's nodes|is a node of the graph"):
            gae.pretrain(adjacency(), pd.DataFrame(vectors(), index=range(500, 500 + NODES)))

    def test_what_is_no_input_is_refused(self):
        for arguments, message in [
            ((None,), "needs a graph"),
            (("",), "path is empty"),
            (({1: 2},), "cannot take a dict as a graph"),
            (([(1, 2, 3)],), "is no pair of ids"),
            ((pd.concat({year: pd.DataFrame(pairs()) for year in (2023, 2024)}),), "a level without a name"),
            ((pairs(), [["a"]]), "no array of numbers"),
            ((pairs(), pa.table({"id": range(NODES)[::-1], "size": range(NODES)})), "table of pyarrow"),
            ((pa.table({"weight": [1] * 4, "source": range(4), "target": range(1, 5)}),), "table of pyarrow"),
            (
                (pd.DataFrame({"a": [1, 2, None], "b": [2, 3, 1]}),),
                "'graph.csv' line 4, column 1: the node id is empty",
            ),
        ]:
            with self.subTest(message), self.assertRaisesRegex(gae.Error, message):
                gae.pretrain(*arguments)
