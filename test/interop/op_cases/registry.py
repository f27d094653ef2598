"""The table of cases, and the two ways to add to it."""

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import op_def_registry

raw = tf.raw_ops
CASES = {}
# Graphs that have these are run by the other tests; today's TensorFlow cannot make the second.
CHECKED_ELSEWHERE = {"Placeholder", "Variable"}


def case(names):
    def add(function):
        for name in names.split():
            CASES[name] = function
        return function

    return add


def table(names, make, **fixed):
    """`make` gives the op's inputs in order, and then perhaps a dictionary of attributes."""

    def build(op, r):
        inputs = list(make(r))
        return apply(op, *inputs[:-1], **inputs[-1]) if isinstance(inputs[-1], dict) else apply(op, *inputs, **fixed)

    case(names)(build)


def apply(op, *inputs, **attributes):
    names = ["condition"] if op == "Where" else [argument.name for argument in op_def_registry.get(op).input_arg]
    return getattr(raw, op)(**dict(zip(names, inputs)), **attributes)
