"""SavedModels of TensorFlow 2, whose computation is all in functions. Run in eager mode."""

import json

import numpy as np
import tensorflow as tf
from support import InScratch, run

X = np.random.RandomState(0).randn(8, 4).astype("float32")
Y = np.arange(8) % 3


def call(*words):
    return json.loads(run("gae-run", *words, "--json"))


def keras_network():
    layers = tf.keras.layers
    tf.keras.utils.set_random_seed(0)
    hidden = [layers.Dense(6, "gelu"), layers.BatchNormalization(), layers.Dropout(0.3), layers.Dense(5, "swish")]
    return tf.keras.Sequential([layers.Input([4], name="x"), *hidden, layers.LayerNormalization(), layers.Dense(3)])


class Functions(InScratch):
    def test_a_keras_export_predicts(self):
        network = keras_network()
        network.export("saved", verbose=False)
        np.save("x.npy", X)
        (ours,) = call("saved", "--feed", "x=@x.npy", "--batch-size", 3).values()
        self.assert_close(ours, network(X).numpy())

    def test_a_training_signature_trains(self):
        network, optimizer, module = keras_network(), tf.keras.optimizers.Adam(0.05), tf.Module()
        optimizer.build(network.trainable_variables)
        module.state = [variable.value for variable in network.variables + optimizer.variables]

        @tf.function(input_signature=[tf.TensorSpec([None, 4], name="x"), tf.TensorSpec([None], tf.int64, name="y")])
        def train(x, y):
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(
                    tf.keras.losses.sparse_categorical_crossentropy(y, network(x, training=True), True)
                )
            optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
            return {"loss": loss}

        tf.saved_model.save(module, "saved", {"train": train})
        np.savez("data.npz", x=X, y=Y)
        words = ["--signature", "train", "--feed", "x=@data.npz:x", "--feed", "y=@data.npz:y", "--all-steps"]
        losses = call("saved", *words, "--steps", 3, "--save", "next")["loss"]
        losses += call("saved", *words, "--steps", 2, "--checkpoint", "next")["loss"]
        loaded = tf.saved_model.load("saved")
        self.assert_close(losses, [loaded.signatures["train"](x=X, y=Y)["loss"].numpy() for _ in range(5)])
        tf.train.Checkpoint(loaded).read("next").expect_partial()
        self.assert_close(loaded.signatures["train"](x=X, y=Y)["loss"].numpy(), losses[3])
