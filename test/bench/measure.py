"""What the benchmarks share: timing programs, taking contestants in turn, and printing the result."""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

HERE = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.abspath(os.path.join(HERE, "..", ".."))
ROUNDS = int(os.environ.get("GAE_BENCH_ROUNDS", 3))
RELEASE = "b32a0e5"
TENSORFLOW, PYTORCH = sys.executable, os.environ.get("GAE_PYTORCH_PYTHON")


def measure(*command, with_messages=False):
    """Standard output, seconds and peak megabytes of a command that must succeed. A child's peak memory starts from
    that of its parent, so the benchmarks keep large libraries out of this process. `with_messages` adds standard
    error to the output."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=out, stderr=messages)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), messages.seek(0)
        if status:
            sys.exit(f"{command[0]} failed:\n{messages.read().decode()}")
        printed = out.read() + (messages.read() if with_messages else b"")
        return printed.decode(), seconds, usage.ru_maxrss * 1024 / 1e6


def in_turn(contestants, rounds=ROUNDS):
    """Each one's median time and highest peak memory, over rounds that take them in turn."""
    results = [{name: run() for name, run in contestants.items()} for _ in range(rounds)]
    return {
        name: (statistics.median(r[name][0] for r in results), max(r[name][1] for r in results)) for name in contestants
    }


def report(title, unit, results):
    print(title)
    first = next(iter(results.values()))[0]
    for index, (name, (duration, megabytes)) in enumerate(results.items()):
        ratio = f"  {duration / first:7.2f} x the first" if index else ""
        print(f"  {name:38}{duration:10.2f} {unit:3}{megabytes:8.0f} MB{ratio}", flush=True)


def build_release():
    """The folder of the released programs, built from git's history; None if this copy has no such history."""
    directory = f"{ROOT}/build/bench-{RELEASE}"
    if not os.path.exists(f"{directory}/bin/gae-load"):
        if not shutil.which("git"):
            return None
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
        if archive.returncode:
            return None
        os.makedirs(directory, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
        measure("make", "-C", directory, f"-j{len(os.sched_getaffinity(0))}")
    return f"{directory}/bin"


def unpack_web(datasets):
    """web-NotreDame as plain text, which every contestant reads."""
    with gzip.open(os.path.join(datasets, "web_notredame", "web-NotreDame.txt.gz")) as packed, open(
        "web.txt", "wb"
    ) as out:
        shutil.copyfileobj(packed, out)
    return "web.txt"


def config_path(name):
    return os.path.join(ROOT, "configs", name + ".json")


def prepare(config, *load_words):
    """Writes data.h5 and model.meta."""
    measure("gae-load", *load_words, "--output", "data.h5")
    measure("gae-build", "--config", config_path(config), "--data", "data.h5", "--output", "model.meta")


def training(directory, *options):
    shutil.rmtree(directory, ignore_errors=True)
    return ["gae-train", "--meta", "model.meta", "--data", "data.h5", "--dir", directory, *map(str, options)]


def step_times(directory):
    with open(os.path.join(directory, "metrics.jsonl")) as file:
        return [json.loads(line)["step_ms"] for line in file]


def our_step(steps, *options):
    megabytes = measure(*training("run", "--steps", steps, *options))[2]
    return statistics.median(step_times("run")), megabytes


def peer(python, script, *options):
    return measure(python, os.path.join(HERE, "peers", script), *options)


def peer_step(python, script, *options):
    printed, _, megabytes = peer(python, script, *options)
    return json.loads(printed.splitlines()[-1])["step_ms"], megabytes


def pretrain(*variables):
    """Seconds and peak megabytes of the whole pipeline, into pipeline/."""
    shutil.rmtree("pipeline", ignore_errors=True)
    return measure("gae", "pretrain", "RUN=pipeline", *variables)[1:]
