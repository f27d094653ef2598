"""The same steps, by gae-run and by TensorFlow."""

import json

import numpy as np
import tensorflow.compat.v1 as tf
from support import run


def as_options(fed):
    words = []
    for number, (name, value) in enumerate(fed.items()):
        np.save(f"feed{number}.npy", np.asarray(value))
        words += ["--feed", f"{name}=@feed{number}.npy"]
    return words


def our_losses(model, fed, loss, train, steps, *options):
    words = ["--target", train, "--fetch", loss, "--steps", steps, "--all-steps", "--json", *options]
    return json.loads(run("gae-run", model, *as_options(fed), *words))[loss]


def their_losses(prefix, fed, loss, train, steps):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
        return [session.run([loss, train], fed)[0] for _ in range(steps)]
