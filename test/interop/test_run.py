"""Graphs that TensorFlow wrote, trained further by gae-run and handed back. Runs under TensorFlow 1.14 and 2.x."""

import json
import os
import unittest

import numpy as np
import scipy.sparse as sp
import tensorflow.compat.v1 as tf
from sessions import as_options, our_losses, their_losses
from support import FIXTURES, InScratch, feeds, read_json, run

tf.disable_v2_behavior()

PUBLISHED = os.environ.get("GAE_TEST_DATA")
ROWS, WIDTH, CLASSES = 24, 6, 3
OPTIMIZERS = [
    lambda rate: tf.train.GradientDescentOptimizer(rate),
    lambda rate: tf.train.MomentumOptimizer(rate, 0.9, use_nesterov=True),
    lambda rate: tf.train.RMSPropOptimizer(rate / 10, momentum=0.5),
    lambda rate: tf.train.AdamOptimizer(rate / 10),
]


def dense(x, width, name):
    with tf.variable_scope(name):
        penalty = lambda w: 0.01 * tf.nn.l2_loss(w)  # noqa: E731
        kernel = tf.get_variable("kernel", [int(x.shape[-1]), width], regularizer=penalty)
        bias = tf.get_variable("bias", [width], initializer=tf.truncated_normal_initializer(stddev=0.1))
        return tf.nn.bias_add(tf.matmul(x, kernel), bias)


def classifier(rng):
    """Dropout and batch normalisation behind tf.cond, as tf.layers writes them."""
    x, y = tf.placeholder(tf.float32, [None, WIDTH], "x"), tf.placeholder(tf.int64, [None], "y")
    training = tf.placeholder_with_default(False, [], "training")
    hidden = dense(x, 8, "hidden")
    mean, variance = tf.nn.moments(hidden, [0])
    moving = tf.get_variable("moving_mean", [8], initializer=tf.zeros_initializer(), trainable=False)
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, tf.assign_sub(moving, 0.1 * (moving - mean)))
    hidden = tf.nn.elu(tf.nn.batch_normalization(hidden, mean, variance, None, None, 1e-3))
    hidden = tf.cond(training, lambda: tf.nn.dropout(hidden, rate=0.25), lambda: hidden)
    logits = dense(tf.concat([hidden, tf.tanh(x[:, ::2])], 1), CLASSES, "logits")
    loss = tf.losses.sparse_softmax_cross_entropy(y, logits) + tf.losses.get_regularization_loss()
    return loss, {x: rng.randn(ROWS, WIDTH), y: rng.randint(CLASSES, size=ROWS), training: True}


def embeddings(rng):
    """Gradients that touch only some rows."""
    pairs, y = tf.placeholder(tf.int32, [None, 2], "pairs"), tf.placeholder(tf.float32, [None], "y")
    table = tf.get_variable("table", [ROWS, 4])
    left, right = (tf.nn.l2_normalize(tf.nn.embedding_lookup(table, side), 1) for side in tf.unstack(pairs, axis=1))
    scores = 3 * tf.reduce_sum(left * right, axis=1)
    loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=scores))
    loss += tf.reduce_mean(tf.abs(tf.reduce_max(left, 1) - tf.reduce_prod(right, 1)))
    return loss, {pairs: rng.randint(ROWS, size=(ROWS, 2)), y: rng.randint(2, size=ROWS)}


def convolution(rng):
    """A semi-supervised GCN with sparse dropout and a masked loss."""
    x, a = tf.sparse_placeholder(tf.float32, name="x"), tf.sparse_placeholder(tf.float32, name="a")
    y, mask = tf.placeholder(tf.float32, [None, CLASSES], "y"), tf.placeholder(tf.bool, [None], "mask")
    kept = tf.cast(tf.floor(0.8 + tf.random_uniform(tf.shape(x.values))), tf.bool)
    projected = tf.sparse_tensor_dense_matmul(tf.sparse_retain(x, kept) * 1.25, tf.get_variable("w", [WIDTH, 8]))
    hidden = tf.nn.leaky_relu(tf.sparse_tensor_dense_matmul(a, projected))
    hidden.set_shape([None, 8])
    logits = tf.sparse_tensor_dense_matmul(a, dense(hidden, CLASSES, "logits"))
    entropy = tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits)
    fed = {y: np.eye(CLASSES)[rng.randint(CLASSES, size=ROWS)], mask: rng.rand(ROWS) < 0.5}
    for tensor, columns in ((x, WIDTH), (a, ROWS)):
        cells = sp.random(ROWS, columns, 0.3, "csr", random_state=rng).tocoo()
        fed.update({tensor.indices: np.c_[cells.row, cells.col], tensor.values: cells.data})
        fed[tensor.dense_shape] = cells.shape
    return tf.reduce_mean(tf.boolean_mask(entropy, mask)), fed


class Retraining(InScratch):
    def save_model(self, model, optimizer, resources):
        """Writes ./start, and returns its feeds."""
        with tf.Graph().as_default(), tf.variable_scope("", use_resource=resources), tf.Session() as session:
            tf.set_random_seed(1)
            loss, fed = model(np.random.RandomState(0))
            step = tf.train.get_or_create_global_step()
            minimiser = optimizer(tf.train.exponential_decay(0.2, step, 2, 0.9, staircase=True))
            gradients, variables = zip(*minimiser.compute_gradients(tf.identity(loss, name="objective")))
            with tf.control_dependencies([loss] + tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
                clipped = tf.clip_by_global_norm(gradients, 1.0)[0]
                tf.group(minimiser.apply_gradients(zip(clipped, variables), step), name="train")
            session.run(tf.global_variables_initializer())
            tf.train.Saver().save(session, "./start")
        return {tensor.name: value for tensor, value in fed.items()}

    def test_we_continue_their_training_and_they_continue_ours(self):
        for number, optimizer in enumerate(OPTIMIZERS):
            for place, model in enumerate((classifier, embeddings, convolution)):
                with self.subTest(model=model.__name__, optimizer=number):
                    names = (self.save_model(model, optimizer, (number + place) % 2 == 1), "objective:0", "train")
                    ours = our_losses("start", *names, 6, "--save", "ours/next", "--force")
                    self.assert_close(ours, their_losses("./start", *names, 6))
                    self.assertEqual(tf.train.latest_checkpoint("ours"), "ours/next")
                    self.assert_close(our_losses("ours", *names, 3), their_losses("ours/next", *names, 3))

    def test_seeded_initializers_give_their_values(self):
        for resources in (False, True):
            self.save_model(classifier, OPTIMIZERS[3], resources)
            run("gae-run", "start.meta", "--init", "--save", "fresh", "--force")
            run("gae-ckpt", "diff", "start", "fresh", "--tolerance", 1e-6)

    def test_partitioned_variables_go_back_to_their_parts(self):
        for case in ("v1_partitioned", "v2_partitioned_sharded"):
            source = os.path.join(FIXTURES, "tf", case, "model.ckpt")
            run("gae-run", source, "--save", case + "/")
            values = []
            for prefix in (source, case + "/model.ckpt"):
                with tf.Graph().as_default(), tf.Session() as session:
                    tf.train.import_meta_graph(prefix + ".meta", clear_devices=True).restore(session, prefix)
                    values.append(session.run({variable.name: variable for variable in tf.global_variables()}))
            ours = json.loads(run("gae-run", source, "--json", *(f"--fetch={name}" for name in values[0])))
            for name, value in values[0].items():
                np.testing.assert_array_equal(values[1][name], value)
                np.testing.assert_array_equal(np.array(ours[name], value.dtype), value)

    def test_a_frozen_graph_runs(self):
        fed = self.save_model(embeddings, OPTIMIZERS[0], False)
        with tf.Graph().as_default() as graph, tf.Session() as session:
            tf.train.import_meta_graph("start.meta").restore(session, "./start")
            frozen = tf.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["objective"])
            tf.train.write_graph(frozen, ".", "frozen.pb", as_text=False)
            expected = session.run("objective:0", fed)
        self.assert_close(float(run("gae-run", "frozen.pb", *as_options(fed), "--fetch", "objective")), expected)

    def test_the_reference_autoencoder_continues_under_tensorflow(self):
        fixture = os.path.join(FIXTURES, "reference", "small_gae_tf1")
        graph = [os.path.join(fixture, "edges.txt"), "--features", os.path.join(fixture, "features.mtx")]
        run("gae-load", *graph, "--val", 0, "--test", 0, "--output", "data.h5")
        names = (feeds("data.h5"), "optimizer/loss:0", "optimizer/Adam")
        losses = our_losses(fixture, *names, 4, "--save", "next") + their_losses("./next", *names, 6)
        self.assert_close(losses, read_json(os.path.join(fixture, "expected.json"))["next_losses"])

    @unittest.skipUnless(PUBLISHED, "GAE_TEST_DATA does not name the folder of published data")
    def test_a_published_twenty_layer_gcn(self):
        prefix, rng = os.path.join(PUBLISHED, "tf", "public", "nphard_gcn_tf13", "model.ckpt"), np.random.RandomState(0)
        with tf.Graph().as_default() as graph, tf.Session() as session:
            tf.train.import_meta_graph(prefix + ".meta").restore(session, prefix)
            operations = graph.get_operations()
            inputs = [op.outputs[0] for op in operations if op.type == "Placeholder"]
            output = [op for op in operations if op.type == "Softmax"][-1].outputs[0]
            half = sp.random(ROWS, ROWS, 0.1, random_state=rng)
            matrices, fed = [sp.identity(ROWS), (half + half.T) / 4, np.full((ROWS, 32), 1 / 32)], {}
            for first, matrix in zip((0, 3, 6), map(sp.coo_matrix, matrices)):
                for tensor in inputs[first : first + 3]:
                    is_real, is_list = tensor.dtype == tf.float32, tensor.shape.ndims == 2
                    parts = np.c_[matrix.row, matrix.col] if is_list else matrix.shape
                    fed[tensor.name] = matrix.data if is_real else parts
            fed[inputs[-1].name] = [ROWS * 32]
            expected = session.run(output, fed)
        self.assertGreater(expected.std(), 0.01)
        run("gae-run", prefix, *as_options(fed), "--fetch", output.name, "--output", "ours.npy")
        self.assert_close(np.load("ours.npy"), expected)
