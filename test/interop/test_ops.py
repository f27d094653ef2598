"""Every op that gae-run lists, against TensorFlow's own kernel, on the seeded cases of op_cases/."""

import json
import os

import numpy as np
import tensorflow.compat.v1 as tf
from op_cases import CASES, CHECKED_ELSEWHERE, Draw
from support import InScratch, run
from tensorflow.python.framework import op_def_registry

tf.disable_v2_behavior()

SEEDS = int(os.environ.get("GAE_OP_SEEDS", 8))


def op_types(graph):
    definition = graph.as_graph_def()
    inner = [node for function in definition.library.function for node in function.node_def]
    return {node.op for node in list(definition.node) + inner}


class Ops(InScratch):
    def test_each_op_has_a_case_and_tensorflows_signature(self):
        listed = json.loads(run("gae-run", "--list-ops", "--json"))
        self.assertEqual(set(listed), set(CASES) | CHECKED_ELSEWHERE)
        for name, ours in listed.items():
            theirs = op_def_registry.get(name)
            self.assertEqual(ours["inputs"], [argument.name for argument in theirs.input_arg], name)
            self.assertEqual(ours["outputs"], [argument.name for argument in theirs.output_arg], name)

    def compare(self, op):
        graph, outputs = tf.Graph(), []
        with graph.as_default():
            for seed in range(SEEDS):
                with tf.name_scope(f"seed_{seed}"):
                    outputs += tf.nest.flatten(CASES[op](op, Draw(seed)))
            tf.train.export_meta_graph("case.meta")
            # Without optimizations, so that the op itself is what runs.
            config = tf.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})
            with tf.Session(config=config) as session:
                session.run(tf.global_variables_initializer())
                expected = session.run(outputs)
        self.assertIn(op, op_types(graph))
        for first in range(0, len(outputs), 200):
            words = []
            for number, tensor in list(enumerate(outputs))[first : first + 200]:
                words += ["--fetch", tensor.name, "--output", f"{number}.npy"]
            run("gae-run", "case.meta", "--init", *words)
        for number, (tensor, theirs) in enumerate(zip(outputs, expected)):
            ours = np.load(f"{number}.npy")
            self.assertEqual((ours.dtype, ours.shape), (theirs.dtype, theirs.shape), tensor.name)
            if ours.dtype.kind == "f":
                tolerance = 1e-5 if ours.dtype == np.float32 else 1e-12
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=tensor.name)
            else:
                np.testing.assert_array_equal(ours, theirs, err_msg=tensor.name)

    def test_each_op_computes_what_tensorflow_does(self):
        for op in os.environ.get("GAE_OPS", "").split() or CASES:
            with self.subTest(op):
                self.compare(op)
