"""Dense networks of gae-build, against the same ones from tf.layers. Runs under TensorFlow 1.14 and 2.x."""

import json
import unittest

import numpy as np
import tensorflow.compat.v1 as tf
from sessions import our_losses, their_losses
from support import InScratch, run

tf.disable_v2_behavior()

LAYERS = [
    {"units": 5, "activation": "tanh"},
    {"units": 5, "activation": "elu", "name": "shared"},
    {"units": 5, "activation": "leaky_relu", "name": "shared", "reuse": True},
    {"units": 4, "activation": "selu", "trainable": False},
    {"units": 3, "use_bias": False},
]
OPTIMIZERS = {
    "sgd": lambda: tf.train.GradientDescentOptimizer(0.05),
    "momentum": lambda: tf.train.MomentumOptimizer(0.05, 0.9),
    "rmsprop": lambda: tf.train.RMSPropOptimizer(0.05),
    "adam": lambda: tf.train.AdamOptimizer(0.05),
}


class Dense(InScratch):
    def each_network(self):
        """Writes net.meta, and yields its optimizer, its loss, and the arguments of our_losses."""
        rng = np.random.RandomState(0)
        for number, optimizer in enumerate(OPTIMIZERS):
            loss = ["mean_squared_error", "softmax"][number % 2]
            config = {"network": "dense", "scope": "net", "inputs": 2, "layers": LAYERS, "loss": loss}
            with open("net.json", "w") as file:
                json.dump(dict(config, optimizer=optimizer, learning_rate=0.05), file)
            run("gae-build", "--config", "net.json", "--output", "net.meta")
            fed = {"x:0": rng.randn(9, 2), "y:0": rng.randint(3, size=9) if number % 2 else rng.randn(9, 3)}
            yield optimizer, loss, (fed, "loss:0", "train_op", 5)

    def test_tensorflow_trains_our_graph(self):
        for _, _, arguments in self.each_network():
            run("gae-run", "net.meta", "--init", "--save", "start", "--force")
            self.assert_close(our_losses("start", *arguments), their_losses("./start", *arguments))

    @unittest.skipUnless(tf.__version__.startswith("1."), "tf.layers needs TensorFlow 1")
    def test_a_checkpoint_of_tf_layers_fits_and_trains_alike(self):
        for optimizer, loss, arguments in self.each_network():
            with tf.Graph().as_default() as graph, tf.Session() as session:
                x = tf.placeholder(tf.float32, [None, 2], "x")
                y = tf.placeholder(tf.int64 if loss == "softmax" else tf.float32, arguments[0]["y:0"].shape, "y")
                with tf.variable_scope("net"):
                    for layer in LAYERS:
                        x = tf.layers.dense(
                            x, **dict(layer, activation=getattr(tf.nn, layer.get("activation", ""), None))
                        )
                measure = tf.losses.sparse_softmax_cross_entropy if loss == "softmax" else tf.losses.mean_squared_error
                OPTIMIZERS[optimizer]().minimize(tf.identity(measure(y, x), "loss"), name="train_op")
                session.run(tf.global_variables_initializer())
                tf.train.Saver().save(session, "./theirs")
                saved = {variable.op.name for variable in tf.global_variables()}
                trained = {variable.op.name for variable in tf.trainable_variables()}
                products = {
                    op.name for op in graph.get_operations() if op.type == "MatMul" and op.name.startswith("net")
                }
            about = json.loads(run("gae-run", "net.meta", "--nodes", "--json"))
            self.assertEqual(set(about["variables"]), saved)
            self.assertEqual({name for name, facts in about["variables"].items() if facts["trainable"]}, trained)
            self.assertLessEqual(products, set(about["nodes"]))
            ours = our_losses("net.meta", *arguments, "--checkpoint", "theirs")
            self.assert_close(ours, their_losses("./theirs", *arguments))
