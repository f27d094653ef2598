"""SavedModels of TensorFlow 2, whose computation is all in functions. Run in eager mode."""

import json
import subprocess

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
    def load_ring(self):
        """Writes data.h5, and returns its normalised adjacency matrix."""
        ring = np.roll(np.eye(8, dtype="float32"), 1, 1)
        np.savetxt("edges.txt", np.argwhere(ring), "%d")
        np.save("x.npy", X)
        run("gae-load", "edges.txt", "--features", "x.npy", "--val", 0, "--test", 0, "--output", "data.h5")
        return (ring + ring.T + np.eye(8, dtype="float32")) / 3

    def test_a_fine_tuned_encoder_goes_back_into_its_objects(self):
        layers, ops = tf.keras.layers, tf.keras.ops
        x, a = layers.Input([4], name="x"), layers.Input([None], name="a")
        encoder = tf.keras.Model([x, a], ops.matmul(a, layers.Dense(3)(ops.matmul(a, layers.Dense(5, "tanh")(x)))))
        tf.saved_model.save(encoder, "saved")
        encoder.export("exported", verbose=False)
        adjacency = self.load_ring()
        embed = ("gae-eval", "--data", "data.h5", "--embeddings", "z.npy", "--checkpoint")

        run("gae-build", "--like", "saved", "--data", "data.h5", "--output", "model.meta")
        tuned = self.train("tuned", "--restore", "saved", "--steps", 3)
        run(*embed, tuned)
        tf.train.Checkpoint(encoder).read(tuned).assert_existing_objects_matched()
        self.assert_close(np.load("z.npy"), encoder([X, adjacency]).numpy())

        moved = run("gae-rename", tuned, "moved/", "--add-prefix", "outer/")
        run(*embed, moved, "--steps", 3, "--save", "again")
        outer = tf.train.Checkpoint(outer=encoder)
        outer.read("again/model.ckpt").assert_existing_objects_matched()
        self.assert_close(np.load("z.npy"), encoder([X, adjacency]).numpy())

        run(*embed, "exported", "--steps", 3, "--save", "retrained")
        loaded = tf.saved_model.load("exported")
        tf.train.Checkpoint(loaded).restore("retrained/model.ckpt")
        self.assert_close(np.load("z.npy"), loaded.serve([X, adjacency]).numpy())

    def test_an_exported_autoencoder_has_its_decoder_in_two_signatures(self):
        layers, ops = tf.keras.layers, tf.keras.ops
        x, a = layers.Input([4], name="x"), layers.Input([None], name="a")
        hidden = layers.Dropout(0.1)(ops.matmul(a, layers.Dense(5, "tanh")(x)))
        z = ops.matmul(a, layers.Dense(3)(hidden))
        model = tf.keras.Model([x, a], {"links": ops.matmul(z, ops.transpose(z)), "z": z})
        model.export("exported", verbose=False)
        adjacency = self.load_ring()
        embed = ("gae-eval", "--data", "data.h5", "--embeddings", "z.npy", "--checkpoint", "exported")
        fetch = ("gae-run", "exported", "--data", "data.h5", "--fetch", "z", "--output", "z.npy")
        for words in (embed, (*embed, "--embedding-tensor", "z"), fetch, (*fetch, "--signature", "serve")):
            run(*words)
            self.assert_close(np.load("z.npy"), model([X, adjacency])["z"].numpy())

        told = subprocess.run([*embed, "--steps", "3", "--save", "tuned"], capture_output=True, text=True, check=True)
        self.assertIn("tf.train.Checkpoint(variables=model.variables).restore(", told.stderr)
        tf.train.Checkpoint(variables=model.variables).restore("tuned/model.ckpt").expect_partial()
        self.assert_close(np.load("z.npy"), model([X, adjacency])["z"].numpy())

    def test_a_column_of_text_has_a_header_if_that_names_the_feed(self):
        model = tf.Module()
        model.same = tf.function(
            lambda city: {"same": tf.identity(city)}, input_signature=[tf.TensorSpec([None], "string")]
        )
        tf.saved_model.save(model, "saved", signatures=model.same)
        for heading, expected in (("city", ["Oslo", "Bergen"]), ("town", ["town", "Oslo", "Bergen"])):
            np.savetxt("t.csv", [heading, "Oslo", "Bergen"], "%s")
            words = ["gae-run", "saved", "--feed", "city=@t.csv", "--json"]
            done = subprocess.run(words, capture_output=True, text=True, check=True)
            self.assertEqual(json.loads(done.stdout)["same"], expected)
            self.assertEqual("@FILE:town" in done.stderr, heading == "town")
        self.assertEqual(call("saved", "--feed", "city=@t.csv:town")["same"], ["Oslo", "Bergen"])

    def test_a_keras_export_predicts(self):
        network = keras_network()
        network.export("saved", verbose=False)
        np.save("x.npy", X)
        (ours,) = call("saved", "--feed", "x=@x.npy", "--batch-size", 3).values()
        self.assert_close(ours, network(X).numpy())

    def test_keras_models_from_saved_model_save_predict_and_freeze(self):
        layers, rng = tf.keras.layers, np.random.RandomState(0)
        pictures = [
            layers.Input([12, 11, 3], name="x"),
            layers.Conv2D(4, 3, padding="same", dilation_rate=2, activation="relu"),
            layers.BatchNormalization(moving_mean_initializer="random_normal"),
            layers.MaxPooling2D(),
            layers.SeparableConv2D(5, 2),
            layers.Conv2DTranspose(3, 3, 2),
            layers.AveragePooling2D(3, 2, "same"),
            layers.Dropout(0.3),
            layers.GlobalAveragePooling2D(),
        ]
        words = [
            layers.Input([5], dtype="int64", name="x"),
            layers.IntegerLookup(vocabulary=[7, 3, 5]),
            layers.Embedding(4, 3),
            layers.Conv1D(2, 2, padding="causal"),
        ]
        for number, (stack, x) in enumerate(
            ((pictures, rng.randn(2, 12, 11, 3)), (words, rng.randint(9, size=(2, 5))))
        ):
            network = tf.keras.Sequential(stack)
            tf.saved_model.save(network, f"saved{number}")
            np.save("x.npy", x)
            (ours,) = call(f"saved{number}", "--feed", "inputs=@x.npy").values()
            self.assert_close(ours, network(x).numpy())
            made = json.loads(run("gae-export", f"saved{number}", "y.pb", "--frozen", "--force", "--json"))
            with open("y.pb", "rb") as file, tf.Graph().as_default(), tf.compat.v1.Session() as session:
                tf.import_graph_def(tf.compat.v1.GraphDef.FromString(file.read()), name="")
                session.run(["init_all_tables"] if stack is words else [])
                self.assert_close(session.run(made["outputs"][0], {made["inputs"][0] + ":0": x}), ours)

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
