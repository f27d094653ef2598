"""What the tests of the Python package share."""

import csv
import json
import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
NODES = 40
# Small enough that a run takes a fraction of a second.
QUICK = {"steps": 3, "threads": 1, "quiet": True}


def command(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode:
        raise AssertionError(f"status {done.returncode} from {words[0]}: {done.stderr}")
    return done.stdout


def pipeline(target, *variables, run="cli"):
    """The same target from the command line."""
    steps = ["STEPS=3"] if target in ("pretrain", "finetune") else []
    command("gae", target, *steps, "THREADS=1", f"RUN={run}", *variables)
    return Path(run)


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_embeddings(run):
    with h5py.File(Path(run, "embeddings.h5")) as file:
        return list(file["nodes/id"].asstr()[()]), file["embeddings"][()]


def pairs(ids=range(NODES), seed=0):
    """Edges in a shuffled order and direction. Each node links to three of the next that have its parity."""
    draw, ids = random.Random(seed), list(ids)
    edges = [(i, (i + 2 * step) % len(ids)) for i in range(len(ids)) for step in draw.sample(range(1, 6), 3)]
    draw.shuffle(edges)
    return [(ids[a], ids[b]) if draw.random() < 0.5 else (ids[b], ids[a]) for a, b in edges]


def vectors(rows=NODES, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 4)).round(3) + np.arange(rows)[:, None] % 2


class InScratch(unittest.TestCase):
    """Each test runs in an empty directory of its own."""

    def setUp(self):
        directory = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, directory)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory)

    def assert_same_values(self, actual, expected):
        """Python alone takes 1, 1.0 and True for equal."""
        self.assertEqual([repr(value) for value in actual], [repr(value) for value in expected])

    def assert_same_run(self, run, folder):
        """The run has the very scores and embeddings of the command line's, for the same ids."""
        self.assertEqual(run.metrics, json.loads(Path(folder, "metrics.json").read_text()))
        ids, matrix = read_embeddings(folder)
        embeddings = run.embeddings
        if isinstance(embeddings, dict):
            keys, rows = list(embeddings), list(embeddings.values())
        else:
            keys = embeddings.index.get_level_values("id") if "id" in embeddings.index.names else embeddings.index
            rows = embeddings.to_numpy()
        self.assertEqual([str(key) for key in keys], ids)
        self.assertTrue(np.isfinite(matrix).all())
        np.testing.assert_array_equal(rows, matrix)
