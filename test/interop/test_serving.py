"""The signatures that take edges and columns, in TensorFlow 2, against what our programs make of the same files."""

import glob
import json
import os
import re

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp
import tensorflow as tf
from support import ROOT, InScratch, read_json, run

NODES, OLD_NODES = 150, 120
IDS = np.array([f"n{i}" for i in range(NODES)])
CLASSES = np.arange(NODES) * 3 // OLD_NODES % 3
SMALL = ["--set", "latent=8", "--set", "pair_model=false"]


def make_edges(seed=0, span=6):
    """A long ring, so that some hops do not reach all of it, with repeats, reversals and self-loops."""
    random = np.random.default_rng(seed)
    sources = np.concatenate([np.arange(NODES), random.integers(NODES, size=3 * NODES)])
    steps = np.concatenate([np.ones(NODES, int), random.integers(-span, span, 3 * NODES)])
    weights = random.uniform(-1, 3, len(sources)).astype(np.float32)
    return pd.DataFrame({"source": IDS[sources], "target": IDS[(sources + steps) % NODES], "weight": weights})


def make_numbers(columns=4, seed=0, noise=1.0):
    values = np.random.default_rng(seed).normal(0, noise, (NODES, columns)) + np.eye(3, columns)[CLASSES]
    return pd.DataFrame(values.round(2), pd.Index(IDS, name="id"), [f"x{i}" for i in range(columns)])


def make_mixed():
    """The new nodes bring values, spellings and gaps that the old ones lack."""
    random = np.random.default_rng(1)

    def draw(old, new):
        return [*np.resize(old, OLD_NODES), *np.resize(new, NODES - OLD_NODES)]

    incomes = random.lognormal(10, 2, NODES).round()
    incomes[::7] = np.nan
    days = [f"{2000 + i % 25}-{i % 12 + 1:02}-{i % 28 + 1:02}" for i in range(40)]
    new_days = [
        "2024-02-29T23:30:15.5+05:30",
        "1900-03-01 07:05",
        "2001/1/2",
        "3.4.2005",
        "NA",
        "2020-12-31T10:00:00-0800",
    ]
    columns = {
        "Income ($)": incomes,
        "age": draw(random.integers(18, 90, 50).astype(float), [np.nan, 0, 300]),
        "member": draw(["yes", "no", "no"], ["TRUE", "n", ""]),
        "country": draw(["DE", "Türkiye", "", "7", "US"], ["FR", " DE ", "Tu\u0308rkiye", "7.0", "N/A", "de"]),
        "since": draw(days, new_days),
        "due": draw(["13/02/2021", "01/02/2021", "05/11/2019"], ["03/04/2022"]),
        "tags": draw(["['a', 'b, c']", "['d']", "[]"], ["a|d|a", '["d", "b, c"]', "d ; a", ""]),
        "z": draw([f"[{i / 8}, {-i / 4}]" for i in range(9)], ["[1, 2]", ""]),
    }
    return pd.DataFrame(columns, pd.Index(IDS, name="id"))


def of_old_nodes(edges):
    return edges[edges.source.isin(IDS[:OLD_NODES]) & edges.target.isin(IDS[:OLD_NODES])]


def read_table(path):
    return pd.read_csv(path, dtype={"id": str, "label": str}, keep_default_na=False)


class Served:
    """An export, called as a user would call it: with their tables, and the rows of the edges' ends."""

    def __init__(self, checkpoint, directory):
        self.about = json.loads(run("gae-export", checkpoint, directory, "--json"))
        self.model = tf.saved_model.load(directory)

    def request(self, name, ids, edges, tables=(), sides=None, **more):
        is_target = np.zeros(len(ids), bool) if sides is None else sides == 1
        rows = [pd.Series(np.flatnonzero(side), ids[side]) for side in (~is_target, is_target)]
        ends = [rows[0][edges.source], rows[sides is not None][edges.target]]
        given = dict(ids=ids, sides=sides, edges=np.stack(ends, axis=1), weights=edges.get("weight"), same_graph=True)
        cells = {}
        for number, table in enumerate(tables):
            has_row = np.isin(ids, table.index) & (sides is None or sides == number)
            given["has_row_2" if number else "has_row"] = has_row
            cells.update(table.reindex(ids))
        specs = self.model.signatures[name].structured_input_signature[1]
        for alias, heading in self.about["columns"].items():
            if specs[alias].dtype == tf.string:
                given[alias] = cells[heading].fillna("")
            elif specs[alias].shape.rank == 2 and alias not in more:
                given[alias] = [json.loads(cell or "[NaN, NaN]") for cell in cells[heading].fillna("")]
            else:
                given[alias] = cells[heading] if "has_row" in specs else cells[heading].fillna(0)
        if "features" in specs:
            table = pd.DataFrame(cells).drop(columns=list(self.about["columns"].values())).astype(float)
            table = table if "has_row" in specs else table.fillna(0)
            given.update(features=table, feature_names=table.columns)
        given.update(more)
        return {alias: np.asarray(given[alias]) for alias in specs}

    def call(self, name, request):
        signature = self.model.signatures[name]
        specs = signature.structured_input_signature[1]
        results = signature(**{alias: tf.constant(value, specs[alias].dtype) for alias, value in request.items()})
        return {alias: value.numpy() for alias, value in results.items()}

    def __call__(self, name, *arguments, **more):
        return self.call(name, self.request(name, *arguments, **more))


class Serving(InScratch):
    def load(self, name, edges, tables, *options):
        edges.to_csv(name + ".csv", index=False)
        for number, table in enumerate(tables):
            table.to_csv(f"{name}.{number}.csv")
            option = "--target-features" if number and "item" in table.index.name else "--features"
            options += (option, f"{name}.{number}.csv")
        run("gae-load", name + ".csv", *options, "--output", name + ".h5")
        return name + ".h5"

    def pretrain(self, edges, tables=(), load=(), build=SMALL, config="default"):
        """On the old nodes alone. Returns the checkpoint."""
        self.runs = getattr(self, "runs", 0) + 1
        data = self.load("old", of_old_nodes(edges), [table[:OLD_NODES] for table in tables], *load)
        config = os.path.join(ROOT, "configs", config + ".json")
        run("gae-build", "--config", config, "--set", "node_rows=never", *build, "--data", data, "--output", "m.meta")
        return run(
            "gae-train", "--meta", "m.meta", "--data", data, "--dir", f"run{self.runs}", "--steps", 3, "--threads", 1
        )

    def export(self, checkpoint):
        self.exports = getattr(self, "exports", 0) + 1
        return Served(checkpoint, f"models/{self.exports}")

    def embed(self, checkpoint, edges, tables, *options):
        """The ids, sides and embeddings that the evaluator writes."""
        data = self.load("new", edges, tables, "--like", checkpoint, *options)
        run("gae-eval", "--checkpoint", checkpoint, "--data", data, "--embeddings", "z.csv", "--threads", 1)
        table = read_table("z.csv")
        sides = (table.pop("side") == "target").to_numpy(int) if "side" in table else None
        return table.pop("id").to_numpy(object), sides, table.to_numpy()

    def check_embeddings(self, edges, tables=(), **settings):
        """Of the grown graph, and of single nodes from the hops that the export names."""
        checkpoint = self.pretrain(edges, tables, **settings)
        served = self.export(checkpoint)
        ids, sides, expected = self.embed(checkpoint, edges, tables)
        self.assertGreaterEqual(len(ids), NODES)
        self.assert_close(served("embed", ids, edges, tables, sides)["embeddings"], expected)
        if sides is None:
            self.check_hops(served, "embed", "embeddings", ids, edges, tables, served.about["hops"]["embeddings"])
        return served

    def check_hops(self, served, name, output, ids, edges, tables, hops):
        """That many hops give each of some nodes its result from the whole graph, and one fewer do not."""
        graph, whole = nx.from_pandas_edgelist(edges), served(name, ids, edges, tables)[output]

        def error(row, radius):
            near = np.array(list(nx.single_source_shortest_path_length(graph, ids[row], radius)), object)
            among = edges[edges.source.isin(near) & edges.target.isin(near)]
            return np.abs(served(name, near, among, tables)[output][0] - whole[row]).max() / np.abs(whole).max()

        rows = range(5, OLD_NODES - 5, 10)
        self.assertLess(max(error(row, hops) for row in rows[:4]), 2e-6)
        self.assertTrue(hops == 0 or any(error(row, hops - 1) > 2e-6 for row in rows))

    def refuses(self, served, name, request, message, **changes):
        with self.assertRaisesRegex(tf.errors.InvalidArgumentError, re.escape(message)):
            served.call(name, dict(request, **changes))

    def classify(self, edges, tables, labels, *options, load=(), checkpoint=None):
        labels[:OLD_NODES].rename("label").rename_axis("id").to_csv("labels.csv")
        encoder = self.pretrain(edges, tables, ["--labels", "labels.csv", "--real-labels", *load])
        saved = f"classifier{self.runs}"
        run(
            "gae-classify",
            "--checkpoint",
            checkpoint or encoder,
            "--data",
            "old.h5",
            "--save",
            saved,
            "--folds",
            2,
            "--threads",
            1,
            *options,
        )
        return saved, self.export(saved)

    def check_predictions(self, saved, served, edges, tables, **more):
        """Returns the part of metrics.json that describes the classifier."""
        data = self.load("new", edges, tables, "--like", saved)
        run("gae-predict", "--checkpoint", saved, "--data", data, "--predictions", "p.csv", "--output", "p.json")
        results = served("predict", more.pop("ids", IDS), edges, tables, **more)
        self.assert_predicts(results, read_table("p.csv").set_index("id").loc[IDS])
        return read_json("p.json")["classifier"]

    def assert_predicts(self, results, expected):
        if "values" in results:
            self.assert_close(results["values"], expected.label.to_numpy(float))
            return
        columns = ["p_" + name.decode() for name in results["classes"]]
        self.assert_close(results["probabilities"], expected[columns].to_numpy())
        self.assertEqual([label.decode() for label in results["labels"]], list(expected.label))

    def test_each_shipped_encoder(self):
        encoders = {}
        for path in sorted(glob.glob(os.path.join(ROOT, "configs", "*.json"))):
            config = read_json(path)
            if "network" not in config:
                encoders[config.get("encoder", "gcn"), config.get("variational", False)] = os.path.basename(path)[:-5]
        self.assertEqual({name for name, _ in encoders}, {"gcn", "linear", "normalised", "sage"})
        hops_in_manual = {"default": 4, "vgae": 3, "linear": 2}
        for config in sorted({*encoders.values(), *hops_in_manual}):
            with self.subTest(config):
                served = self.check_embeddings(make_edges(), [make_numbers()], config=config)
                if config in hops_in_manual:
                    self.assertEqual(served.about["hops"], {"embeddings": hops_in_manual[config]})

    def test_a_custom_encoder_with_another_adjacency(self):
        operations = ["xw = project 8", "a = propagate xw", "h = tanh a", "mean = propagate h"]
        for form in ("row", "column-no-loops"):
            build = [*SMALL, "--set", "encoder=custom", "--set", "hidden=[]", "--set", "adjacency=" + form]
            build += ["--set", "operations=" + json.dumps(operations)]
            self.check_embeddings(make_edges(), [make_numbers()], config="gae", build=build, load=["--standardize"])

    def test_weights_and_thresholds(self):
        edges = make_edges()
        self.check_embeddings(edges, load=["--weighted", "--repeats", "sum", "--min-weight", 0.5])
        load = ["--top-k", 2, "--absolute-weights", "--matrix-features", "--normalize-rows", "--val", 0, "--test", 0]
        edges["weight"] = edges.weight.round()  # for ties
        served = self.check_embeddings(edges, load=load, config="linear", build=[])
        request = served.request("embed", IDS, edges)
        self.refuses(served, "embed", request, "all `weights` are 1", weights=np.ones(len(edges)))
        self.refuses(served, "embed", request, "at most 128 bytes", ids=IDS + "é" * 64)
        self.refuses(served, "embed", request, "one number for each edge", weights=[1])
        self.refuses(served, "embed", request, "`weights` must be finite", weights=np.full(len(edges), np.nan))

    def test_direction_and_time_without_features(self):
        edges = make_edges().drop(columns="weight").assign(time=lambda table: np.arange(len(table)))
        load = ["--directed", "--time-column", "time", "--repeats", "count"]
        self.check_embeddings(edges, load=[*load, "--top-k", 3, "--split", "hash"])
        served = self.check_embeddings(edges, load=load)
        request = served.request("embed", IDS, edges)
        self.assertEqual(list(served.call("embed", request)["known"]), list(np.arange(NODES) < OLD_NODES))
        self.refuses(served, "embed", request, "none of the `ids`", ids=IDS + "?")

    def test_two_sides_with_equal_ids_and_learnt_rows(self):
        edges = make_edges()
        tables = [make_mixed()[["age", "country"]], make_numbers(2).rename_axis("item_id")]
        settings = dict(
            load=["--bipartite", "--repeats", "count", "--top-k", 3], build=[*SMALL, "--set", "node_rows=always"]
        )
        served = self.check_embeddings(edges, tables, **settings)
        ids, sides = np.tile(IDS, 2), np.repeat([0, 1], NODES)
        request = served.request("embed", ids, edges, tables, sides)
        self.refuses(served, "embed", request, "from a node of side 0", edges=request["edges"][:, ::-1])
        self.refuses(served, "embed", request, "`sides` must be 0", sides=sides + 1)

    def test_mixed_columns(self):
        edges, tables = make_edges(), [make_mixed().drop(IDS[[3, -1]]), make_numbers(2)[5:]]
        self.check_embeddings(edges, tables, load=["--normalize-rows"])
        served = self.check_embeddings(edges, tables)
        request = served.request("embed", IDS, edges, tables)
        for alias, cell, message in (
            ("column_since", "2023-02-29", "`column_since` must be dates"),
            ("column_since", "01/02/2024", "`column_since` must be dates"),
            ("column_member", "maybe", "`column_member` must be yes or no"),
            ("column_age", np.inf, "must be finite"),
            ("column_z", [1, np.nan], "`column_z` must be finite"),
        ):
            self.refuses(served, "embed", request, message, **{alias: [cell] * NODES})
        self.refuses(served, "embed", request, "a row for each node", column_country=["DE"])

    def test_many_columns_rare_categories_and_own_gaps(self):
        table = make_numbers(40)
        table.iloc[::9, 3] = np.nan
        table["shop"] = [f"s{max(i, 15)}" for i in range(NODES)]
        table["paid"] = np.resize(["02/13/2021", "unknown", "01/02/2021 8:00"], NODES)
        table["region"] = np.resize(["NA", "EU", "unknown"], NODES)
        self.check_embeddings(make_edges(), [table], load=["--missing-value", "unknown", "--standardize"])
        with h5py.File("old.h5") as file:
            self.assertLessEqual({"shop:other", "region=NA"}, set(file["features/names"].asstr()))

    def test_hashed_text_is_taken_as_numbers(self):
        words = np.random.default_rng(0).choice([f"word{i}" for i in range(50)], (NODES, 6))
        edges, table = make_edges(), make_numbers().assign(bio=[" ".join(row) for row in words])
        checkpoint = self.pretrain(edges, [table])
        ids, _, expected = self.embed(checkpoint, edges, [table])
        with h5py.File("new.h5") as file:
            group = file["features"]
            matrix = sp.csr_matrix((group["data"], group["indices"], group["indptr"]), group.attrs["shape"])
            hashed = matrix[:, [name.startswith("bio#") for name in group["names"].asstr()]].toarray()
        results = self.export(checkpoint)("embed", ids, edges, [table], column_bio_hashed=hashed)
        self.assert_close(results["embeddings"], expected)

    def test_scores_and_bad_requests(self):
        edges, table = make_edges(), make_numbers(40)
        checkpoint = self.pretrain(edges, [table])
        served = self.export(checkpoint)
        pairs = np.array([[0, 1], [5, 149], [130, 60]])
        pd.DataFrame(IDS[pairs], columns=["source", "target"]).to_csv("pairs.csv", index=False)
        data = self.load("new", edges, [table], "--like", checkpoint)
        run("gae-eval", "--checkpoint", checkpoint, "--data", data, "--pairs", "pairs.csv", "--pair-scores", "s.csv")
        request = served.request("score", IDS, edges, [table.iloc[:, ::-1]], pairs=pairs)
        self.assert_close(served.call("score", request)["autoencoder_scores"], pd.read_csv("s.csv").probability)
        for message, changes in (
            ("`edges` must be row numbers", dict(edges=[[0, NODES]])),
            ("`edges` must be row numbers", dict(edges=[[-1, 0]])),
            ("`pairs` must be row numbers", dict(pairs=[[NODES, 0]])),
            ("must be finite", dict(features=table.mask(table > 2).to_numpy())),
            ("has no nodes", dict(features=np.zeros((0, 40)))),
            ("must be names of columns", dict(feature_names=list(table.columns + "?"))),
            ("each column once", dict(feature_names=["x0"] * 40)),
        ):
            self.refuses(served, "score", request, message, **changes)
        with self.assertRaises((TypeError, tf.errors.InvalidArgumentError)):
            served.call("score", dict(request, edges=request["edges"].T))

    def test_a_classifier_of_the_structure(self):
        edges = make_edges()
        triangles = pd.Series(nx.triangles(nx.from_pandas_edgelist(of_old_nodes(edges)))).reindex(IDS[:OLD_NODES])
        options = ["--inputs", "structure", "--no-smoothing", "--task", "regression"]
        saved, served = self.classify(edges, [], triangles, *options, checkpoint="base")
        self.assertIn("structure", self.check_predictions(saved, served, edges, [])["chosen"]["inputs"])
        self.check_hops(served, "predict", "values", IDS, edges, [], served.about["hops"]["predictions"])

    def test_a_classifier_on_its_own_graph_and_another(self):
        edges, tables = make_edges(), [make_numbers(noise=0.8)]
        labels = pd.Series(np.array(["red", "green", "blue"])[CLASSES], IDS)
        saved, served = self.classify(edges, tables, labels)
        self.assertEqual(self.check_predictions(saved, served, edges, tables)["head"], "chosen")
        other_edges = make_edges(1).assign(target=IDS[(np.arange(4 * NODES) + 7) % NODES], source=np.tile(IDS, 4))
        other_tables = [make_numbers(seed=1) + 1]
        about = self.check_predictions(saved, served, other_edges, other_tables, same_graph=False)
        self.assertEqual(about["head"], "transfer")

    def test_a_rare_class_among_the_sources(self):
        edges, tables = make_edges(), [make_numbers()]
        labels = pd.Series(np.where(tables[0].x0 + tables[0].x1 / 2 > 1.7, "fraud", "fine"), IDS)
        saved, served = self.classify(edges, tables, labels, "--threshold", 0.2, load=["--bipartite"])
        ids, sides = np.tile(IDS, 2), np.repeat([1, 0], NODES)
        features = {f"column_{name}": np.append(np.zeros(NODES), column) for name, column in tables[0].items()}
        self.check_predictions(saved, served, edges, tables, ids=ids, sides=sides, **features)

    def test_several_labels_of_a_directed_graph(self):
        edges, tables = make_edges(), [make_numbers()]
        labels = (tables[0] > 0.6).apply(lambda row: "|".join(row.index[row]) or "none", axis=1)
        load = ["--directed", "--label-separator", "|"]
        saved, served = self.classify(edges, tables, labels, "--no-smoothing", load=load)
        self.assertEqual(self.check_predictions(saved, served, edges, tables)["task"], "multi")
        self.assertTrue(read_table("p.csv").label.str.contains("|", regex=False).any())
        self.check_hops(served, "predict", "probabilities", IDS, edges, tables, served.about["hops"]["predictions"])

    def test_a_classifier_of_graphs(self):
        os.mkdir("graphs")
        graphs = [nx.gnm_random_graph(12, 20 + 15 * (i % 2) + i % 5, seed=i) for i in range(40)]
        for number, graph in enumerate(graphs):
            nx.write_edgelist(nx.compose(graph, nx.path_graph(12)), f"graphs/g{number:02}.txt", data=False)
        pd.DataFrame({"id": [f"g{i:02}" for i in range(40)], "label": ["thin", "dense"] * 20}).to_csv(
            "l.csv", index=False
        )
        run("gae-load", "graphs", "--labels", "l.csv", "--output", "d.h5")
        run("gae-build", "--config", os.path.join(ROOT, "configs", "gae.json"), "--data", "d.h5", "--output", "m.meta")
        run("gae-train", "--meta", "m.meta", "--data", "d.h5", "--dir", "run", "--steps", 3)
        run(
            "gae-classify",
            "--checkpoint",
            "run",
            "--data",
            "d.h5",
            "--save",
            "c",
            "--folds",
            2,
            "--predictions",
            "p.csv",
        )
        edges = [np.loadtxt(f"graphs/g{i:02}.txt", int) + 12 * i for i in range(40)]
        request = dict(ids=[str(i % 12) for i in range(480)], edges=np.vstack(edges), same_graph=True)
        request["graph_starts"] = np.arange(0, 480, 12)
        served = self.export("c")
        self.assert_predicts(served.call("predict", request), read_table("p.csv"))
        self.refuses(served, "predict", request, "must not join two graphs", edges=[[0, 12]])
        self.refuses(served, "predict", request, "rising from 0", graph_starts=[0, 24, 12])
        self.refuses(served, "predict", request, "rising from 0", graph_starts=[12])

    def test_the_manual(self):
        """Its example gives what `make embed` and `make predict` write."""
        with open(os.path.join(ROOT, "docs", "serving.md"), encoding="utf-8") as file:
            page = file.read()
        commands, program = (re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1] for language in ("sh", "python"))
        os.symlink(os.path.join(ROOT, "data"), "data")
        data = "DATA=data/example/edges.csv FEATURES=data/example/features.csv"
        commands += f"make embed CKPT=runs/classify {data}\nmake predict CKPT=runs/classify {data}\n"
        run("bash", "-ec", 'make() { gae "$@"; }\n' + commands)
        names = {"print": lambda *words: None}
        exec(program, names)
        results = {alias: value.numpy() for alias, value in names["results"].items()}
        self.assert_predicts(results, read_table("runs/predict/predictions.csv"))
        with h5py.File("runs/embed/embeddings.h5") as file:
            self.assert_close(names["embeddings"], file["embeddings"][()])
