"""Steps and whole runs on published graphs, beside TensorFlow and PyTorch. Each takes the folder of datasets."""

import os
import statistics
import subprocess

from measure import (
    PYTORCH,
    TENSORFLOW,
    config_path,
    in_turn,
    measure,
    our_step,
    peer,
    peer_step,
    prepare,
    pretrain,
    report,
    step_times,
    training,
    unpack_web,
)

SAVE_GRAPH = """
import h5py, numpy as np
with h5py.File("data.h5") as file:
    parts = {name: file["features"][name][()] for name in ("data", "indices", "indptr")}
    parts.update({name: file["edges"][name][()] for name in ("train", "test", "test_absent")})
    np.savez("graph.npz", shape=file["features"].attrs["shape"], **parts)
"""
SAVE_DENSE_FEATURES = """
import numpy as np
np.save("features.npy", np.random.default_rng(0).standard_normal((20000, 768), dtype=np.float32))
"""


def pyg(*options):
    return lambda: peer_step(PYTORCH, "pyg_gae.py", *options)


def cora_path(datasets):
    return os.path.join(datasets, "cora", "ind.cora")


def pubmed_path(datasets):
    return os.path.join(datasets, "pubmed", "ind.pubmed")


def cora(datasets):
    graph = cora_path(datasets)
    prepare("gae", graph)
    contestants = {
        "gae-train": lambda: our_step(200),
        "TensorFlow": lambda: peer_step(TENSORFLOW, "tf_gae.py", graph, "--steps", 40),
        "PyTorch Geometric": pyg(graph, "--loss", "exact", "--steps", 40),
        "PyTorch Geometric, sparse features": pyg(graph, "--loss", "exact", "--sparse-features", "--steps", 40),
    }
    report("The paper's GAE on Cora, one step", "ms", in_turn(contestants))


def pubmed(datasets):
    graph = pubmed_path(datasets)
    prepare("gae", graph, "--no-features")
    results = in_turn(
        {"gae-train": lambda: our_step(20), "gae-train, one thread": lambda: our_step(10, "--threads", 1)}
    )
    peers = {
        "TensorFlow": lambda: peer_step(TENSORFLOW, "tf_gae.py", graph, "--featureless", "--steps", 3),
        "PyTorch Geometric": pyg(graph, "--loss", "exact", "--featureless", "--steps", 3),
    }
    report("The paper's GAE on Pubmed without features, one step", "ms", {**results, **in_turn(peers, rounds=1)})


def sampled(datasets):
    graph = cora_path(datasets)
    prepare("gae-sampled", graph)
    contestants = {"gae-train": lambda: our_step(1000), "PyTorch Geometric": pyg(graph, "--sparse-features")}
    report("The same encoder with the sampled loss on Cora, one step", "ms", in_turn(contestants))


def web(datasets):
    prepare("gae-sampled", unpack_web(datasets))
    contestants = {
        "gae-train": lambda: our_step(20),
        "PyTorch Geometric": pyg("web.txt", "--featureless", "--sparse-adjacency", "--steps", 5),
    }
    report("The sampled loss on web-NotreDame, one step", "ms", in_turn(contestants))


def compare_default(title):
    measure(TENSORFLOW, "-c", SAVE_GRAPH)
    contestants = {
        "gae-train": lambda: our_step(40),
        "PyTorch": lambda: peer_step(PYTORCH, "pyg_default.py", config_path("default"), "graph.npz", "--steps", 12),
    }
    report(title, "ms", in_turn(contestants))


def prepare_facebook(datasets):
    stem = os.path.join(datasets, "facebook_pages", "facebook")
    prepare("default", stem + "_edges.csv.gz", "--features", stem + ".json.gz")


def facebook(datasets):
    prepare_facebook(datasets)
    compare_default("The default model on Facebook pages, one step")


def dense(_):
    measure("gae-synth", "--nodes", 20000, "--edges", 100000, "--features", 1, "--output", "synthetic")
    measure(TENSORFLOW, "-c", SAVE_DENSE_FEATURES)
    prepare("default", "synthetic/edges.csv", "--features", "features.npy")
    compare_default("The default model on 20,000 synthetic nodes with 768 dense features, one step")


def pipeline(datasets):
    graph = cora_path(datasets)
    contestants = {
        "make pretrain": lambda: pretrain("DATA=" + graph, "CONFIG=" + config_path("gae")),
        "TensorFlow": lambda: peer(TENSORFLOW, "tf_gae.py", graph)[1:],
        "PyTorch Geometric, sparse features": lambda: peer(
            PYTORCH, "pyg_gae.py", graph, "--loss", "exact", "--sparse-features"
        )[1:],
    }
    ours = in_turn(dict(list(contestants.items())[:1]))
    report(
        "The paper's GAE on Cora, from files to scores",
        "s",
        {**ours, **in_turn(dict(list(contestants.items())[1:]), 1)},
    )


def share_beside_steps():
    seconds = measure(*training("run"))[1]
    return 100 * (1 - sum(step_times("run")) / 1e3 / seconds), 0


def overhead(datasets):
    print("gae-train's time outside its steps: starting, reading, validation, summaries and saves")
    for name, make in {
        "the paper's GAE on Cora": lambda: prepare("gae", cora_path(datasets)),
        "the default model on Facebook pages": lambda: prepare_facebook(datasets),
    }.items():
        make()
        print(f"  {name:38}{in_turn({name: share_beside_steps})[name][0]:10.1f} %", flush=True)


def two_at_once():
    jobs = [subprocess.Popen(training(name), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for name in "ab"]
    assert not any([job.wait() for job in jobs])
    return statistics.mean(step_times("a") + step_times("b")), 0


def alone():
    measure(*training("a"))
    return statistics.mean(step_times("a")), 0


def sharing(datasets):
    prepare("gae", cora_path(datasets))
    results = in_turn({"one job": alone, "each of two jobs": two_at_once})
    report("Jobs that share the cores: the paper's GAE on Cora, mean step", "ms", results)
