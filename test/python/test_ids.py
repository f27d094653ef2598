"""Ids and labels come back with their own values and types, each beside its own row."""

import datetime
import subprocess
import sys
import uuid
from pathlib import Path

import gae
import networkx as nx
import numpy as np
import pandas as pd
from support import NODES, QUICK, InScratch, pairs, pipeline, read_embeddings, vectors

AWKWARD = ["007", "7", "7.0", "NA", "nan", "None", "=1+1", "'=1+1", "-x", "@a", " a", "a ", "a", "a,b", 'say "a"']
AWKWARD += ["two\nlines", "tab\there", "#1", "%1", "\u00e9", "e\u0301", "東京", "id", "source", "Total", "<b>", "a;b|c"]
AWKWARD += [f"n{i}" for i in range(NODES - len(AWKWARD))]

KINDS = {
    "integers": [2**62 + i if i % 2 else -i for i in range(NODES)],
    "digits": [str(i) for i in range(NODES)],
    "awkward strings": AWKWARD,
    "floats": [i / 2 for i in range(NODES)],
    "tuples": [(i // 5, str(i % 5)) for i in range(NODES)],
    "mixed": [2**70, 0.5, "a", (1,), (1, (2, 3)), b"x", uuid.UUID(int=1), datetime.date(2024, 2, 1), *range(NODES - 8)],
}


def row(table, node):
    return table.to_numpy()[list(table.index).index(node)]


class Ids(InScratch):
    def assert_rows_are_aligned(self, run, ids):
        """The run's features are `vectors()`, in the order of `ids`."""
        table = gae.open(run.path).embeddings
        self.assert_same_values(sorted(table.index, key=ids.index), ids)
        np.testing.assert_allclose([row(table, node) for node in ids], self.expected, atol=1e-5)

    def test_each_kind_of_id_in_a_table_and_in_networkx(self):
        model = gae.pretrain(pairs(), vectors(), config="gae", **QUICK)
        self.expected = read_embeddings(model.path)[1]
        for kind, ids in KINDS.items():
            with self.subTest(kind):
                ends = zip(["from", "to"], zip(*pairs(ids)))
                edges = pd.DataFrame(
                    {name: pd.Series(end, dtype=object if kind == "mixed" else None) for name, end in ends}
                )
                features = pd.DataFrame(vectors(), index=pd.Index(ids, tupleize_cols=False)).iloc[::-1]
                run = gae.embed(model, edges, features, quiet=True)
                self.assert_rows_are_aligned(run, ids)

                scored = run.score([(ids[0], node) for node in ids[1:]])
                np.testing.assert_allclose(scored["score"], self.expected[1:] @ self.expected[0], atol=1e-4)
                nearest = run.similar(ids, k=1)
                self.assert_same_values(sorted(nearest["id"].tolist(), key=ids.index), ids)
                self.assertLessEqual(set(map(repr, nearest["similar"].tolist())), set(map(repr, ids)))

                graph = nx.Graph(pairs(ids))
                self.assert_rows_are_aligned(gae.embed(model, graph, dict(zip(ids, vectors())), quiet=True), ids)

    def test_a_new_process_gets_them_too(self):
        run = gae.embed("base", nx.grid_2d_graph(6, 6), quiet=True)
        Path(run.path).rename("moved")
        code = "import gae; table = gae.open('moved').embeddings; print(list(table.index), table.loc[(2, 3)].tolist())"
        printed = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
        matrix = read_embeddings("moved")[1]
        self.assertEqual(printed, f"{list(nx.grid_2d_graph(6, 6))} {matrix[15].tolist()}\n")

    def test_two_sides_with_equal_ids(self):
        edges = pd.DataFrame({"rating": 3, "user_id": [a for a, _ in pairs()], "item_id": [str(b) for _, b in pairs()]})
        run = gae.pretrain(edges, load_flags="--source-column user_id --target-column item_id", **QUICK)
        self.assertEqual(set(run.embeddings.loc["source"].index), set(edges["user_id"]))
        self.assertEqual(set(run.embeddings.loc["target"].index), set(edges["item_id"]))
        links = run.top_links(3, nodes=5)
        self.assertEqual(links["source"].tolist(), [5, 5, 5])
        self.assertLessEqual(set(links["target"]), set(edges["item_id"]))
        self.assertTrue(run.score(edges[["item_id", "user_id"]])["is_edge"].all())
        nearest = run.similar("5", k=2, side="target")
        self.assertEqual(nearest[["id", "side"]].values.tolist(), [["5", "target"]] * 2)
        self.assertLessEqual(set(nearest["similar"]), set(edges["item_id"]))
        self.assertTrue(nearest.equals(run.similar(("target", "5"), k=2)))
        self.assertTrue(nearest.equals(run.similar([("target", "5")], k=2)))
        self.assertRaisesRegex(gae.Error, "both sides", run.similar, pd.Series([5], name="item_id"))

    def test_the_ids_of_a_file_are_integers_only_if_all_are(self):
        for first, kind in ("0", int), ("00", str):
            ids = [first, *map(str, range(1, NODES))]
            Path("edges.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs(ids)))
            run = gae.open(pipeline("embed", "CKPT=base", "DATA=edges.csv", run=first))
            self.assert_same_values(run.embeddings.index, map(kind, ids))

    def test_ids_that_text_cannot_keep_apart_are_refused(self):
        for odd, message in (
            ("1", "both written as 1"),
            ("", "cannot be one"),
            ("a\rb", "cannot be one"),
            (len, "stored"),
        ):
            with self.subTest(odd), self.assertRaisesRegex(gae.Error, message):
                gae.pretrain(nx.Graph([*pairs(), (0, odd)]))
        edges = [(a, str(b)) for a, b in pairs()]
        for graph in edges, pd.DataFrame(edges):
            with self.assertRaisesRegex(gae.Error, "would become one node"):
                gae.pretrain(graph)

    def test_labels(self):
        model = gae.pretrain(pairs(AWKWARD), dict(zip(AWKWARD, vectors())), config="gae", **QUICK)
        for classes in (3, 10), ("3", "10"), (False, True), ("=a", "+"), (["a"], ["b", "=c"]):
            with self.subTest(classes):
                truth = [classes[i % 2] for i in range(NODES)]
                labels = pd.Series(truth[:34], index=AWKWARD[:34]).iloc[::-1]
                fitted = gae.classify(model, labels=labels, quiet=True)
                predicted = gae.open(gae.predict(fitted, quiet=True).path).predictions
                self.assertEqual(list(predicted.index), AWKWARD)
                self.assert_same_values(
                    [sorted(label) if isinstance(label, list) else label for label in predicted["label"].tolist()],
                    [sorted(label) if isinstance(label, list) else label for label in truth],
                )

    def test_a_label_that_is_taken_for_a_gap_gets_a_warning(self):
        labels = {node: ["EU", "NA", "AS"][node % 3] for node in range(NODES)}
        with self.assertWarnsRegex(UserWarning, "no node has the label 'NA'.*--missing-value <NA>"):
            gae.embed("base", pairs(), labels=labels, quiet=True)
        run = gae.classify("base", pairs(), labels=labels, load_flags="--missing-value <NA>", quiet=True)
        self.assertEqual(sorted(run.metrics["classifier"]["classes"]), ["AS", "EU", "NA"])
