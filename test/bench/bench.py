"""bench.py TENSORFLOW_PYTHON PYTORCH_PYTHON: prints medians and ratios. docs/performance.md has the method."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

HERE = os.path.dirname(os.path.abspath(__file__))
CONFIG = os.path.join(HERE, "..", "..", "configs", "gae.json")
TENSORFLOW, PYTORCH = sys.argv[1:3]
ROUNDS = 3

# In a process of its own: a child's peak memory starts from that of its parent.
WRITE_LARGE_CHECKPOINT = """
import numpy as np, tensorflow as tf
sizes = {"embedding": 550_000_000, "dense/kernel": 100_000_000, "dense_1/kernel": 100_000_000}
tensors = [np.random.default_rng(0).random(size, dtype=np.float32) for size in sizes.values()]
tf.raw_ops.SaveV2(prefix="large/model", tensor_names=list(sizes), shape_and_slices=[""] * 3, tensors=tensors)
"""


def measure(*command):
    """Standard output, seconds and peak megabytes of a command that must succeed."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=out, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), messages.seek(0)
        if status:
            sys.exit(f"{command[0]} failed:\n{messages.read().decode()}")
        return out.read().decode(), seconds, usage.ru_maxrss * 1024 / 1e6


def in_turn(contestants):
    """Each one's median time and highest peak memory, over rounds that take them in turn."""
    rounds = [{name: run() for name, run in contestants.items()} for _ in range(ROUNDS)]
    return {
        name: (statistics.median(r[name][0] for r in rounds), max(r[name][1] for r in rounds)) for name in contestants
    }


def report(title, unit, results):
    print(title)
    ours = next(iter(results.values()))[0]
    for index, (name, (duration, megabytes)) in enumerate(results.items()):
        ratio = f"  {duration / ours:7.2f} x ours" if index else ""
        print(f"  {name:34}{duration:10.2f} {unit:3}{megabytes:8.0f} MB{ratio}", flush=True)


def prepare(prefix, *options):
    measure("gae-load", prefix, "--output", "data.h5", *options)
    measure("gae-build", "--config", CONFIG, "--data", "data.h5", "--output", "model.meta")


def our_step(steps):
    shutil.rmtree("run", ignore_errors=True)
    megabytes = measure("gae-train", "--meta", "model.meta", "--data", "data.h5", "--dir", "run", "--steps", steps)[2]
    with open("run/metrics.jsonl") as file:
        return statistics.median(json.loads(line)["step_ms"] for line in file), megabytes


def peer_step(python, script, *options):
    printed, _, megabytes = measure(python, os.path.join(HERE, "peers", script), *options)
    return json.loads(printed.splitlines()[-1])["step_ms"], megabytes


def bench_training(datasets):
    cora = os.path.join(datasets, "cora", "ind.cora")
    prepare(cora)
    contestants = {
        "gae-train": lambda: our_step(200),
        "TensorFlow": lambda: peer_step(TENSORFLOW, "tf_gae.py", cora),
        "PyTorch Geometric": lambda: peer_step(PYTORCH, "pyg_gae.py", cora, "--loss", "exact"),
        "PyTorch Geometric, sparse features": lambda: peer_step(
            PYTORCH, "pyg_gae.py", cora, "--loss", "exact", "--sparse-features"
        ),
    }
    report("The paper's GAE on Cora, one step", "ms", in_turn(contestants))
    prepare(os.path.join(datasets, "pubmed", "ind.pubmed"), "--no-features")
    report("The same on Pubmed without features", "ms", in_turn({"gae-train": lambda: our_step(20)}))


def after_clearing(*command):
    shutil.rmtree("copy", ignore_errors=True)
    os.mkdir("copy")
    os.sync()
    return measure(*command)[1:]


def in_milliseconds(*command):
    _, seconds, megabytes = measure(*command)
    return 1e3 * seconds, megabytes


def bench_checkpoints():
    measure(TENSORFLOW, "-c", WRITE_LARGE_CHECKPOINT)
    contestants = {
        "gae-rename": lambda: after_clearing("gae-rename", "large/model", "copy/", "--add-prefix", "old/"),
        "cp and sync": lambda: after_clearing("sh", "-c", "cp --reflink=never large/* copy/ && sync copy/*"),
    }
    report("Renaming a 3 GB checkpoint with a 2.2 GB tensor", "s", in_turn(contestants))
    inspect = TENSORFLOW, "-m", "tensorflow.python.tools.inspect_checkpoint", "--file_name", "large/model"
    contestants = {
        "gae-ckpt list": lambda: in_milliseconds("gae-ckpt", "list", "large/model"),
        "inspect_checkpoint": lambda: in_milliseconds(*inspect),
    }
    report("Listing it, process start included", "ms", in_turn(contestants))


def main():
    data = os.environ.get("GAE_TEST_DATA")
    datasets = data and os.path.abspath(os.path.join(data, "datasets"))
    print(f"{len(os.sched_getaffinity(0))} cores; medians of {ROUNDS} rounds; peak resident memory")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if datasets:
            bench_training(datasets)
        else:
            print("Training is skipped: GAE_TEST_DATA does not name a folder with datasets/cora and datasets/pubmed")
        bench_checkpoints()


if __name__ == "__main__":
    main()
