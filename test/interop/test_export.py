"""TensorFlow's loaders run what gae-export writes. Runs under TensorFlow 1.14 and 2.x."""

import glob
import json
import os
import subprocess
import sys
import unittest

import numpy as np
import tensorflow.compat.v1 as tf
from support import ROOT, InScratch, feeds, read_json, run

tf.disable_v2_behavior()

PAIRS = np.array([[0, 1], [5, 299], [7, 7]])
EAGER = """
import sys, numpy as np, tensorflow as tf
for name in sys.argv[1:]:
    model, fed = tf.saved_model.load(name), np.load(name + ".npz")
    assert model.variables
    results = {}
    # The scores of score_links replace those of score_pairs.
    for key in sorted(set(model.signatures) - {"embed", "score"}, reverse=True):
        signature = model.signatures[key]
        specs = signature.structured_input_signature[1]
        results.update(signature(**{key: tf.cast(fed[key], spec.dtype) for key, spec in specs.items()}))
    np.savez(name + ".eager.npz", **results)
"""


class Export(InScratch):
    def export_each_config(self):
        """Yields the directory, the feeds, and our embeddings and scores."""
        for path in sorted(glob.glob(os.path.join(ROOT, "configs", "*.json"))):
            config, name = read_json(path), os.path.basename(path)[:-5]
            if "network" in config:
                continue
            self.prepare(config)
            checkpoint = self.train(name + ".run", "--steps", 3)
            run("gae-export", checkpoint, name)
            np.savetxt("pairs.csv", PAIRS, "%d", ",")
            options = ["--embeddings", "ours.npy", "--pairs", "pairs.csv", "--pair-scores", "scores.csv"]
            options += ["--pair-statistics", "statistics.csv"] * config.get("pair_model", False)
            run("gae-eval", "--checkpoint", checkpoint, "--data", "data.h5", *options)
            scores = np.genfromtxt("scores.csv", delimiter=",", names=True)["probability"]
            fed = dict(feeds("data.h5", ("train", "val", "test")), **{"pairs:0": PAIRS})
            if config.get("pair_model"):
                fed["pair_statistics:0"] = np.loadtxt("statistics.csv", delimiter=",", skiprows=1)[:, 2:]
            yield name, fed, {"embeddings": np.load("ours.npy"), "scores": scores}

    def test_the_session_loader(self):
        for name, fed, expected in self.export_each_config():
            with self.subTest(name), tf.Graph().as_default(), tf.Session() as session:
                signatures = tf.saved_model.loader.load(session, ["serve"], name).signature_def
                scoring = "score_links" if "pair_statistics:0" in fed else "score_pairs"
                for key, output in (("serving_default", "embeddings"), (scoring, "scores")):
                    inputs = {info.name: fed[info.name] for info in signatures[key].inputs.values()}
                    self.assert_close(session.run(signatures[key].outputs[output].name, inputs), expected[output])

    def test_the_session_loader_on_plain_inputs(self):
        """test_serving.py has the details, under TensorFlow 2 alone. This has each kind of op that they need."""
        rows = np.arange(90)
        ids, edges = (
            [f"n{row}" for row in rows],
            np.array([[row, (row + k) % 90] for row in rows for k in (1, 2 + row % 5)]),
        )
        request = {
            "ids": ids,
            "has_row": rows >= 0,
            "column_size": 100 * (rows % 7),
            "column_kind": np.resize(["red", "blue", ""], 90),
            "column_since": [f"20{10 + row % 13}-02-1{row % 9}" for row in rows],
            "column_member": np.resize(["yes", "no"], 90),
            "column_tags": np.resize(["a|b", "b|c", "c|d", "a|d", "a"], 90),
            "edges": edges,
            "weights": 1 + np.arange(len(edges)),
            "same_graph": True,
        }
        columns = {alias[7:]: cells for alias, cells in request.items() if alias.startswith("column_")}
        labels = np.resize(["x|y", "x", "z", "y|z", "y"], 90)
        for name, headings, cells in (
            ("nodes.csv", ["id", *columns], [ids, *columns.values()]),
            ("edges.csv", ["source", "target", "weight"], [*np.array(ids)[edges.T], request["weights"]]),
            ("labels.csv", ["id", "label"], [ids, labels]),
        ):
            np.savetxt(name, np.transpose(cells), "%s", ",", header=",".join(headings), comments="")
        options = ["--labels", "labels.csv", "--label-separator", "|", "--top-k", 3, "--weighted", "--normalize-rows"]
        run("gae-load", "edges.csv", "--features", "nodes.csv", *options, "--output", "data.h5")
        config = os.path.join(ROOT, "configs", "gae.json")
        run("gae-build", "--config", config, "--set", "node_rows=always", "--data", "data.h5", "--output", "model.meta")
        options = ["--checkpoint", self.train("run", "--steps", 1), "--data", "data.h5"]
        run("gae-eval", *options, "--embeddings", "ours.npy")
        run("gae-classify", *options, "--inputs", "structure", "--folds", 2, "--save", "c", "--predictions", "p.csv")
        hops = json.loads(run("gae-export", "c", "saved", "--json"))["hops"]
        self.assertNotEqual(hops["predictions"], 0)  # the classifier does read the structure
        expected = np.genfromtxt("p.csv", str, delimiter=",", skip_header=1)
        with tf.Graph().as_default(), tf.Session() as session:
            signatures = tf.saved_model.loader.load(session, ["serve"], "saved").signature_def

            def call(key):
                outputs = {alias: info.name for alias, info in signatures[key].outputs.items()}
                return session.run(
                    outputs, {info.name: request[alias] for alias, info in signatures[key].inputs.items()}
                )

            self.assert_close(call("embed")["embeddings"], np.load("ours.npy"))
            self.assert_close(call("predict")["probabilities"], expected[:, 3:].astype(float))
            self.assertEqual(list(call("predict")["labels"].astype(str)), list(expected[:, 1]))
            request["edges"] = edges + 1
            self.assertRaisesRegex(tf.errors.InvalidArgumentError, "must be row numbers", call, "embed")

    @unittest.skipIf(tf.__version__.startswith("1."), "needs TensorFlow 2")
    def test_the_eager_loader(self):
        expected = {}
        for name, fed, expected[name] in self.export_each_config():
            np.savez(name + ".npz", **{key[:-2].replace("/", "_"): value for key, value in fed.items()})
        subprocess.run([sys.executable, "-c", EAGER, *expected], check=True)
        for name, outputs in expected.items():
            for output, value in outputs.items():
                self.assert_close(np.load(name + ".eager.npz")[output], value)
