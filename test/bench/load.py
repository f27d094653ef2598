"""load.py [--rounds N] [--edges M ...] [--rows R ...]: gae-load against pandas.read_csv and a SciPy CSR matrix on
gae-synth's edges, against the released gae-load on the most edges, and against read_csv and get_dummies on a table of
mixed columns.

Run it with a Python that has pandas and SciPy. gae-load's time is that of the whole program: reading, merging,
splitting, and writing a synced file. The peer's leaves out starting Python and importing.
"""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time

from measure import RELEASE, ROOT, build_release

BIN = os.environ.get("GAE_BIN", f"{ROOT}/bin")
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

MIXED_TABLE = """
import sys
import numpy as np, pandas as pd
directory, rows, random = sys.argv[1], int(sys.argv[2]), np.random.default_rng(0)
table = {"id": random.permutation(rows)}
for i in range(5):
    table[f"real{i}"] = random.lognormal(i, 1, rows)
    table[f"count{i}"] = random.poisson(3**i, rows)
for i in range(6):
    table[f"kind{i}"] = random.choice([f"value {j}" for j in range(3 + 5 * i)], rows)
for i in range(2):
    table[f"flag{i}"] = random.random(rows) < 0.3
    table[f"price{i}"] = np.where(random.random(rows) < 0.1, np.nan, random.lognormal(4, 1, rows).round(2))
pd.DataFrame(table).to_csv(f"{directory}/features.csv", index=False)
ring = np.arange(rows)
pd.DataFrame({"source": ring, "target": np.roll(ring, 1)}).to_csv(f"{directory}/edges.csv", index=False)
"""

MIXED_PEER = """
import sys, time
import pandas as pd
wall, cpu = time.perf_counter(), time.process_time()
table = pd.get_dummies(pd.read_csv(sys.argv[1]))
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


def ours(directory, *options, programs=BIN):
    return measure(f"{programs}/gae-load", f"{directory}/edges.csv", *options, "--output", f"{directory}/dataset.h5")[
        1:
    ]


def peer(script, path):
    text, _, _, megabytes = measure(sys.executable, "-c", script, path)
    return (*map(float, text.split()[-2:]), megabytes)


def medians(runs):
    """Each side's median seconds, CPU seconds and megabytes, over rounds that take them in turn."""
    return [[statistics.median(values) for values in zip(*side)] for side in zip(*runs)]


def with_pandas(directory):
    return peer(PEER, f"{directory}/edges.csv")


def compare_edges(other, edges, rounds):
    with tempfile.TemporaryDirectory() as directory:
        size = ["--nodes", edges // EDGES_PER_NODE, "--edges", edges, "--features", 1]
        measure(f"{BIN}/gae-synth", *size, "--output", directory)
        return medians([(ours(directory), other(directory)) for _ in range(rounds)])


def compare_mixed(rows, rounds):
    with tempfile.TemporaryDirectory() as directory:
        measure(sys.executable, "-c", MIXED_TABLE, directory, rows)
        table = f"{directory}/features.csv"
        return medians([(ours(directory, "--features", table), peer(MIXED_PEER, table)) for _ in range(rounds)])


def report(compare, sizes, rounds, noun, peer_name):
    print(f"  {noun:>10}  {'gae-load':^31}  {peer_name:^31}  ours / peer  ours per million {noun}")
    for count in sizes:
        own, other = compare(count, rounds)
        sides = "  ".join(f"{wall:6.2f} s {cpu:6.2f} s CPU {size:6.0f} MB" for wall, cpu, size in (own, other))
        unit = f"{own[0] / count * 1e6:5.2f} s {own[2] / count * 1e6:4.0f} MB"
        print(f"  {count:10,}  {sides}  {own[0] / other[0]:9.2f} x  {unit}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--edges", type=int, nargs="*", default=[1_000_000, 3_000_000, 10_000_000])
    parser.add_argument("--rows", type=int, nargs="*", default=[250_000, 1_000_000])
    arguments = parser.parse_args()
    print("Loading an edge list (goal at 10 million edges: at most 2 x the peer's time, under 1000 MB)")
    report(
        functools.partial(compare_edges, with_pandas), arguments.edges, arguments.rounds, "edges", "pandas and SciPy"
    )
    print("The same beside the release (goal: no slower)")
    release = build_release()
    if release:
        compare = functools.partial(compare_edges, functools.partial(ours, programs=release))
        report(compare, arguments.edges[-1:], arguments.rounds, "edges", f"gae-load of {RELEASE}")
    else:
        print(f"  skipped: it needs a git clone that has the commit {RELEASE}")
    print("Loading 20 mixed columns, with an edge for each row (goal at a million rows: at most the peer's time)")
    report(compare_mixed, arguments.rows, arguments.rounds, "rows", "read_csv and get_dummies")


if __name__ == "__main__":
    main()
