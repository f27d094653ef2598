"""Whole jobs on large graphs, beside the release. Each takes the folder of datasets; see docs/large-graphs.md."""

import json
import os
import shutil
import statistics
import sys

from measure import (
    ROOT,
    ROUNDS,
    build_release,
    in_turn,
    measure,
    peer,
    prepare,
    pretrain,
    report,
    step_times,
    training,
    unpack_web,
)


def synthesise(nodes):
    folder = f"graph{nodes}"
    measure("gae-synth", "--nodes", nodes, "--edges", 10 * nodes, "--features", 128, "--classes", 8, "--output", folder)
    return folder


def print_outcome(name, run):
    with open(os.path.join(run, "metrics.json")) as file:
        scores = json.load(file)["link_prediction"]["test"]
    steps = step_times(os.path.join(run, "checkpoints"))
    disk = int(measure("du", "--summarize", "--block-size=MB", run)[0].split("MB")[0])
    print(
        f"  {name:38}test AUC {scores['auc']:.4f}, autoencoder alone {scores.get('autoencoder', scores)['auc']:.4f};"
        f" {len(steps)} steps of {statistics.median(steps):.0f} ms; {disk} MB on disk",
        flush=True,
    )


def beside_release(title, data, rounds, peers):
    programs = build_release() or sys.exit("this benchmark needs a git clone that has the release")

    def release():
        shutil.rmtree("release", ignore_errors=True)
        return measure(os.path.join(programs, "gae"), "pretrain", "RUN=release", "DATA=" + data)[1:]

    contestants = {"ours": lambda: pretrain("DATA=" + data), "the release": release, **peers}
    report(title, "s", in_turn(contestants, rounds))
    print_outcome("ours", "pipeline")
    print_outcome("the release", "release")


def whole_web(datasets):
    edges = unpack_web(datasets)
    python = os.path.join(measure(os.path.join(ROOT, "test", "python_env.sh"), "cleora")[0].strip(), "python")
    peers = {"pycleora, without any scores": lambda: peer(python, "cleora.py", edges, "cleora.npy")[1:]}
    beside_release("The default pretrain on web-NotreDame", edges, ROUNDS, peers)


def million(_):
    beside_release("The default pretrain on a million generated nodes", synthesise(1_000_000), 1, {})


def ten_million(_):
    """It needs 40 GB of disk."""
    results = {}
    for nodes in (1_000_000, 10_000_000):
        name = f"{nodes:,} nodes"
        results[name] = pretrain("DATA=" + synthesise(nodes), "MEMORY=6G")
        print_outcome(name, "pipeline")
    report("The default pretrain with MEMORY=6G, which is 6,442 MB", "s", results)


def batches(datasets):
    graphs = {
        "Facebook pages": (os.path.join(datasets, "facebook_pages"), 22_470),
        "email-Enron": (os.path.join(datasets, "email_enron", "email-Enron.txt.gz"), 36_692),
    }
    for name, (data, nodes) in graphs.items():
        print(f"Batches against the whole graph on {name}")
        on_batches = f"TRAIN_FLAGS=--batch-nodes {nodes // 8 + 1}"
        ways = {
            "the whole graph": [],
            "8 batches to a pass": [on_batches],
            "and a pair model that looks near": [on_batches, "BUILD_FLAGS=--set pair_reach=near"],
        }
        for way, variables in ways.items():
            pretrain("DATA=" + data, *variables)
            print_outcome(way, "pipeline")


def train_on_ranks(count):
    launcher = ["mpirun", "--allow-run-as-root", "-n", count] if count > 1 else []
    return measure(*launcher, *training(f"ranks{count}", "--threads", 1))[1:]


def best_auc(run):
    with open(os.path.join(run, "metrics.jsonl")) as file:
        return max(json.loads(line).get("val_auc", 0) for line in file)


def batch_ranks(_):
    prepare("default", synthesise(1_000_000))
    results = in_turn({"two ranks": lambda: train_on_ranks(2), "one rank": lambda: train_on_ranks(1)}, rounds=1)
    report("gae-train with the default model on a million generated nodes, single-thread ranks", "s", results)
    for name, run in {"two ranks": "ranks2", "one rank": "ranks1"}.items():
        steps = step_times(run)
        print(f"  {name:38}validation AUC {best_auc(run):.4f}; {len(steps)} steps take {sum(steps) / 1e3:.1f} s")


def kept_checkpoints(_):
    prepare("default", os.path.join(ROOT, "data", "example", "edges.csv"))
    results = {
        f"{count:,} checkpoints": measure(
            *training("run", "--steps", count, "--save-every-steps", 1, "--max-to-keep", 0)
        )[1:]
        for count in (500, 2000)
    }
    report("Saving and keeping every step of a small model", "s", results)
