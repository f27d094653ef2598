"""load.py [--rounds N] [--edges M ...]: gae-load against pandas.read_csv and a SciPy CSR matrix, on gae-synth's edges.

Run it with a Python that has pandas and SciPy. gae-load's time is that of the whole program: reading, merging,
splitting, and writing a synced file. The peer's leaves out starting Python and importing.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

BIN = os.environ.get("GAE_BIN", os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "..", "bin"))
EDGES_PER_NODE = 10

PEER = """
import sys, time
import numpy as np, pandas as pd, scipy.sparse as sp
wall, cpu = time.perf_counter(), time.process_time()
table = pd.read_csv(sys.argv[1])
source, target = table["source"].to_numpy(), table["target"].to_numpy()
nodes = max(source.max(), target.max()) + 1
matrix = sp.csr_matrix((np.ones(len(table), np.float32), (source, target)), shape=(nodes, nodes))
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def measure(*command):
    """Standard output, seconds, CPU seconds and peak megabytes of a command that must succeed."""
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=out, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0)
        text = out.read().decode()
    if status:
        sys.exit(f"{command[0]} failed:\n{text}")
    return text, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def ours(directory):
    return measure(f"{BIN}/gae-load", f"{directory}/edges.csv", "--output", f"{directory}/dataset.h5")[1:]


def peer(directory):
    text, _, _, megabytes = measure(sys.executable, "-c", PEER, f"{directory}/edges.csv")
    return (*map(float, text.split()[-2:]), megabytes)


def compare(edges, rounds):
    """Each one's median seconds, CPU seconds and megabytes, over rounds that take them in turn."""
    with tempfile.TemporaryDirectory() as directory:
        size = ["--nodes", edges // EDGES_PER_NODE, "--edges", edges, "--features", 1]
        measure(f"{BIN}/gae-synth", *size, "--output", directory)
        runs = [(ours(directory), peer(directory)) for _ in range(rounds)]
    return [[statistics.median(values) for values in zip(*side)] for side in zip(*runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--edges", type=int, nargs="+", default=[1_000_000, 3_000_000, 10_000_000])
    arguments = parser.parse_args()
    print("Loading an edge list (goal at 10 million edges: at most 2 x the peer's time, under 1000 MB)")
    print(f"  {'edges':>10}  {'gae-load':^31}  {'pandas and SciPy':^31}  ours / peer  ours per million edges")
    for edges in arguments.edges:
        own, other = compare(edges, arguments.rounds)
        sides = "  ".join(f"{wall:6.2f} s {cpu:6.2f} s CPU {size:6.0f} MB" for wall, cpu, size in (own, other))
        unit = f"{own[0] / edges * 1e6:5.2f} s {own[2] / edges * 1e6:4.0f} MB"
        print(f"  {edges:10,}  {sides}  {own[0] / other[0]:9.2f} x  {unit}", flush=True)


if __name__ == "__main__":
    main()
