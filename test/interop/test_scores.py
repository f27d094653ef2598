"""Our scores equal scikit-learn's on the same embeddings."""

import json
import os

import h5py
import numpy as np
import tensorflow.compat.v1 as tf
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, average_precision_score, f1_score, roc_auc_score
from support import InScratch, feeds, run


class Scores(InScratch):
    def evaluate(self):
        prefix = self.train("run", "--steps", 15)
        return prefix, json.loads(
            run("gae-eval", "--checkpoint", prefix, "--data", "data.h5", "--embeddings", "e.h5", "--json")
        )

    def test_link_scores_see_training_edges_only(self):
        self.prepare({"keep": "last"})
        prefix, metrics = self.evaluate()
        with tf.Graph().as_default(), tf.Session() as session:
            tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
            z = session.run("embeddings:0", feeds("data.h5")).astype(float)
        with h5py.File("data.h5") as file:
            for name in ("val", "test"):
                pairs = np.vstack([file["edges"][name], file["edges"][name + "_absent"]])
                truth, scores = np.arange(len(pairs)) < len(pairs) // 2, (z[pairs[:, 0]] * z[pairs[:, 1]]).sum(axis=1)
                self.assertAlmostEqual(metrics["link_prediction"][name]["auc"], roc_auc_score(truth, scores))
                self.assertAlmostEqual(metrics["link_prediction"][name]["ap"], average_precision_score(truth, scores))

    def check_classifier(self):
        scores = self.evaluate()[1]["node_classification"]
        with h5py.File("data.h5") as file, h5py.File("e.h5") as out:
            train, test, labels = file["public_split/train"][()], file["public_split/test"][()], file["labels"][()]
            z = out["embeddings"][()].astype(float)
            self.assertEqual(list(out["nodes/id"].asstr()), list(file["nodes/id"].asstr()))
        predicted = LogisticRegression(tol=1e-10, max_iter=10000).fit(z[train], labels[train]).predict(z[test])
        self.assertAlmostEqual(scores["accuracy"], accuracy_score(labels[test], predicted))
        self.assertAlmostEqual(scores["macro_f1"], f1_score(labels[test], predicted, average="macro"))

    def add_public_split(self):
        with h5py.File("data.h5", "r+") as file:
            for name, rows in (("train", range(14)), ("val", range(14, 20)), ("test", range(20, 300))):
                file["public_split/" + name] = np.array(rows, dtype=np.int32)

    def test_two_classes(self):
        self.prepare({}, classes=2)
        self.add_public_split()
        self.check_classifier()

    def test_more_classes_than_training_has_seen(self):
        self.prepare({}, classes=11)
        self.add_public_split()
        self.check_classifier()

    def test_cora(self):
        if not os.environ.get("GAE_TEST_DATA"):
            self.skipTest("GAE_TEST_DATA does not name the folder of published data")
        self.prepare({})
        run("gae-load", os.environ["GAE_TEST_DATA"] + "/datasets/cora", "--output", "data.h5")
        run("gae-build", "--config", "config.json", "--data", "data.h5", "--output", "model.meta")
        self.check_classifier()
