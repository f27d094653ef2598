"""bench.py [NAME]...: prints the medians and ratios of all benchmarks, or of those named; see docs/performance.md."""

import json
import os
import re
import subprocess
import sys
import tempfile

import checkpoints
import images
import large
import recommending
import training
from measure import HERE, ROOT, ROUNDS, TENSORFLOW, measure, peer, prepare, pretrain, report


def decoder(_):
    print("The exact decoder alone on 19,200 nodes of width 16, against the measured peak of multiply-adds")
    for kernels in ("avx512", "avx2", "neon"):
        command = [os.path.join(ROOT, "build", "release", "bench", "decoder"), "19200", "16", "0"]
        done = subprocess.run(command, env=dict(os.environ, GAE_SIMD=kernels), capture_output=True)
        if done.returncode == 0:
            rate, peak = (json.loads(done.stdout)[key] for key in ("gflops", "peak_gflops"))
            print(f"  {kernels:38}{rate:10.1f} of {peak:.1f} GFLOP/s, {100 * rate / peak:.0f} %", flush=True)


def classify(_):
    measure("gae-synth", "--nodes", 1_000_000, "--edges", 10_000_000, "--classes", 8, "--output", "graph")
    results = {"pretrain": pretrain("DATA=graph")}
    results["the same again, with nothing to do"] = measure("gae", "pretrain", "RUN=pipeline", "DATA=graph")[1:]
    results["classify"] = measure("gae", "classify", "CKPT=pipeline")[1:]
    results["predict"] = measure("gae", "predict", "CKPT=runs/classify")[1:]
    report("A million labelled nodes and ten million edges (goal: classify is quicker than pretrain)", "s", results)


def search(_):
    for nodes in (100_000, 1_000_000):
        measure("gae-synth", "--nodes", nodes, "--edges", 10 * nodes, "--classes", 8, "--output", f"graph{nodes}")
        prepare("default", f"graph{nodes}")
        results = {"training": measure(*training.training("run"))[1:]}
        evaluate = ["gae-eval", "--checkpoint", "run", "--data", "data.h5"]
        for option in ("--node-links", "--top-links", "--similar"):
            printed, *cost = measure(*evaluate, option, "table.csv", with_messages=True)
            recall = re.search(r"its recall is ([0-9.]+)", printed)
            results[f"{option}, " + (f"recall {recall[1]}" if recall else "exact")] = cost
        report(f"Searching {nodes:,} nodes (goal: recall 0.95, in no more time than training)", "s", results)


def pairs(datasets):
    ours = os.path.join(ROOT, "build", "release", "bench", "pair_statistics")
    trial = os.path.join(datasets, "..", "reference", "pair_model.py")
    measure("gae-synth", "--nodes", 100_000, "--edges", 1_000_000, "--classes", 8, "--output", "graph")
    graphs = {"100,000 generated nodes": "graph", "Facebook pages": os.path.join(datasets, "facebook_pages")}
    for name, graph in graphs.items():
        measure("gae-load", graph, "--output", "data.h5")
        runs = {"ours": measure(ours, "data.h5"), "SciPy": peer(TENSORFLOW, "scipy_statistics.py", trial, "data.h5")}
        results = {who: (float(printed), megabytes) for who, (printed, _, megabytes) in runs.items()}
        report(f"The statistics of the test pairs of {name}", "s", results)
    whole = {"without the pair model": pretrain("DATA=graph", "BUILD_FLAGS=--set pair_model=false")}
    report("The whole default pipeline on the generated graph", "s", {**whole, "with it": pretrain("DATA=graph")})


def load(_):
    subprocess.run([sys.executable, os.path.join(HERE, "load.py"), "--rounds", str(ROUNDS)], check=True)


def ranks(datasets):
    subprocess.run([sys.executable, os.path.join(HERE, "ranks.py"), training.pubmed_path(datasets)], check=True)


ON_PUBLISHED_DATA = [
    training.cora,
    training.pubmed,
    training.sampled,
    training.web,
    training.facebook,
    training.pipeline,
    training.overhead,
    training.sharing,
    ranks,
    pairs,
    recommending.lists,
    large.whole_web,
    large.batches,
]
BENCHMARKS = {
    f.__name__: f
    for f in [
        *ON_PUBLISHED_DATA,
        decoder,
        training.dense,
        images.images,
        large.million,
        large.ten_million,
        large.batch_ranks,
        large.kept_checkpoints,
        recommending.records,
        classify,
        search,
        load,
        checkpoints.checkpoints,
    ]
}


def main():
    data = os.environ.get("GAE_TEST_DATA")
    datasets = data and os.path.abspath(os.path.join(data, "datasets"))
    names = sys.argv[1:] or list(BENCHMARKS)
    if not set(names) <= set(BENCHMARKS):
        sys.exit("the benchmarks are: " + " ".join(BENCHMARKS))
    print(f"{len(os.sched_getaffinity(0))} cores; medians of {ROUNDS} rounds; peak resident memory", flush=True)
    for name in names:
        if not datasets and BENCHMARKS[name] in ON_PUBLISHED_DATA:
            print(f"{name} is skipped: GAE_TEST_DATA does not name a folder with datasets/")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            BENCHMARKS[name](datasets)
            os.chdir(HERE)


if __name__ == "__main__":
    main()
