"""Renaming and listing a large checkpoint."""

import os
import shutil

from measure import TENSORFLOW, in_turn, measure, report

WRITE_LARGE_CHECKPOINT = """
import numpy as np, tensorflow as tf
sizes = {"embedding": 550_000_000, "dense/kernel": 100_000_000, "dense_1/kernel": 100_000_000}
tensors = [np.random.default_rng(0).random(size, dtype=np.float32) for size in sizes.values()]
tf.raw_ops.SaveV2(prefix="large/model", tensor_names=list(sizes), shape_and_slices=[""] * 3, tensors=tensors)
"""


def after_clearing(*command):
    shutil.rmtree("copy", ignore_errors=True)
    os.mkdir("copy")
    os.sync()
    return measure(*command)[1:]


def in_milliseconds(*command):
    _, seconds, megabytes = measure(*command)
    return 1e3 * seconds, megabytes


def checkpoints(_):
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
