"""ranks.py PUBMED: a step of the exact loss on one and on two single-thread ranks, beside the model in docs/batch.md.

The programs must be on PATH. The model's two terms come from one-rank runs alone: on this graph, and on a synthetic one
with an eighth of its nodes and edges. Both go without features."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile

CONFIG = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "..", "configs", "gae.json")
ROUNDS, STEPS, SMALLER = 5, 12, 8


def run(*words):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{words[0]} failed:\n{done.stderr}")
    return done.stdout


def prepare(name, graph):
    counts = json.loads(run("gae-load", graph, "--no-features", "--output", f"{name}.h5", "--json"))
    run("gae-build", "--config", CONFIG, "--data", f"{name}.h5", "--output", f"{name}.meta")
    return counts


def step_ms(name, ranks):
    launcher = ["mpirun", "--allow-run-as-root", "-n", ranks] if ranks > 1 else []
    inputs = ["--meta", f"{name}.meta", "--data", f"{name}.h5"]
    run(*launcher, "gae-train", *inputs, "--dir", "run", "--steps", STEPS, "--threads", 1)
    with open("run/metrics.jsonl") as file:
        times = [json.loads(line)["step_ms"] for line in file]
    shutil.rmtree("run")
    return statistics.median(times[2:])


def compare(graph):
    counts = prepare("graph", graph)
    size = ["--nodes", counts["nodes"] // SMALLER, "--edges", counts["edges"] // SMALLER]
    run("gae-synth", *size, "--features", 4, "--classes", 3, "--output", "synthetic")
    prepare("small", "synthetic")
    rounds = [(step_ms("small", 1), step_ms("graph", 1), step_ms("graph", 2)) for _ in range(ROUNDS)]
    small, one, two = (statistics.median(times) for times in zip(*rounds))

    # one = repeated + divided, and small = repeated / SMALLER + divided / SMALLER^2
    repeated = (small * SMALLER**2 - one) / (SMALLER - 1)
    with open(CONFIG) as file:
        megabytes = 4 * counts["nodes"] * json.load(file)["latent"] / 1e6
    print(f"Exact loss on {counts['nodes']} nodes, single-thread ranks, step")
    print(f"  1 rank   {one:8.1f} ms, of which the model has every rank repeat {repeated:.1f}")
    print(f"  2 ranks  {two:8.1f} ms  {one / two:.2f} x, summing {megabytes:.2f} MB")
    print(f"  model    {repeated + (one - repeated) / 2:8.1f} ms, without the summing")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if not shutil.which("mpirun"):
        print("Ranks: skipped, since Open MPI is not installed (pipelines/setup.sh mpi)")
        return
    graph = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare(graph)


main()
