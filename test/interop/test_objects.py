"""TF2 object checkpoints restore into programs after a rename. Run in a process of their own, for eager mode."""

import numpy as np
import tensorflow as tf
from support import InScratch, run


def program(attribute, start):
    model = tf.Module()
    setattr(model, attribute, tf.Module())
    layer = getattr(model, attribute)
    layer.kernel, layer.bias = tf.Variable([start, start + 1.0]), tf.Variable(start + 2.0)
    optimizer = tf.compat.v1.train.AdamOptimizer(start / 10)
    optimizer.minimize(lambda: tf.reduce_sum(layer.kernel**2) + layer.bias**2, var_list=[layer.kernel, layer.bias])
    state = [layer.kernel, layer.bias, optimizer.get_slot(layer.kernel, "m")]
    return tf.train.Checkpoint(model=model, optimizer=optimizer), state


class Objects(InScratch):
    def setUp(self):
        super().setUp()
        root, self.state = program("dense", 1.0)
        root.write("old")

    def assert_restored(self, state):
        for actual, expected in zip(state, self.state):
            np.testing.assert_array_equal(actual.numpy(), expected.numpy())

    def test_a_renamed_attribute_replaces_the_old_one(self):
        prefix = run("gae-rename", "old", "new/", "--replace", "dense=head")
        root, state = program("head", 5.0)
        root.read(prefix).assert_consumed()
        self.assert_restored(state)
        with self.assertRaises(AssertionError):
            program("dense", 5.0)[0].read(prefix).expect_partial().assert_existing_objects_matched()

    def test_a_prefix_is_one_more_way_in(self):
        prefix = run("gae-rename", "old", "new/", "--add-prefix", "outer/")
        for wrap in (lambda root: tf.train.Checkpoint(outer=root), lambda root: root):
            root, state = program("dense", 5.0)
            wrap(root).read(prefix).assert_consumed()
            self.assert_restored(state)

    def test_dropped_variables_leave_the_graph(self):
        prefix = run("gae-rename", "old", "new/", "--drop-optimizer")
        root, state = program("dense", 5.0)
        tf.train.Checkpoint(model=root.model).read(prefix).assert_consumed()
        self.assert_restored(state[:2])
        root.read(prefix).expect_partial()
        self.assertNotEqual(state[2][0], self.state[2][0])

    def test_an_iterators_state_is_verified_and_copied(self):
        first, second = iter(tf.data.Dataset.range(9)), iter(tf.data.Dataset.range(9))
        next(first), next(first)
        tf.train.Checkpoint(data=first).write("iterator")
        run("gae-ckpt", "verify", "iterator")
        tf.train.Checkpoint(input=second).read(run("gae-rename", "iterator", "new/", "--replace", "data/=input/"))
        self.assertEqual(next(second), 2)
