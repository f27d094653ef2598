"""Variables, optimizers, conditionals and calls."""

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.ops.cond_v2 import cond_v2

from .inputs import NUMBERS, REALS, alike, positive
from .registry import apply, case, raw


def storage(variable, resource):
    return variable.handle if resource else variable._ref()


def values_after(update, variables):
    with tf.control_dependencies([update]):
        return [tf.identity(variable.read_value()) for variable in variables]


@case("Assign AssignAdd AssignSub AssignVariableOp AssignAddVariableOp AssignSubVariableOp")
def _(op, r):
    resource, (start, change) = op.endswith("Op"), alike(r, 2, NUMBERS)
    variable = r.variable(start, resource)
    return values_after(apply(op, storage(variable, resource), change), [variable])


@case("VariableV2 IsVariableInitialized VarHandleOp ReadVariableOp VarIsInitializedOp VariableShape DisableCopyOnRead")
def _(op, r):
    resource = op not in ("VariableV2", "IsVariableInitialized")
    variable = r.variable(r.any(), resource)
    if op == "DisableCopyOnRead":
        return values_after(apply(op, variable.handle), [variable])
    return apply(op, storage(variable, resource)) if "Initialized" in op or "Shape" in op else variable.read_value()


@case("ScatterUpdate ScatterAdd ScatterSub ResourceScatterUpdate ResourceScatterAdd ResourceScatterSub")
def _(op, r):
    resource, start = op.startswith("Resource"), r.any(1, 3, 1)
    rows = r.indices(r.dim(), len(start))
    rows, variable = np.unique(rows) if "Update" in op else rows, r.variable(start, resource)
    updates = r.values(r.pick([[], rows.shape + start.shape[1:]]))
    return values_after(apply(op, storage(variable, resource), rows, updates), [variable])


@case("ApplyGradientDescent ApplyMomentum ApplyRMSProp ApplyCenteredRMSProp ApplyAdagrad ApplyAdam")
@case("ResourceApplyGradientDescent ResourceApplyMomentum ResourceApplyKerasMomentum ResourceApplyRMSProp")
@case("ResourceApplyCenteredRMSProp ResourceApplyAdagrad ResourceApplyAdagradV2 ResourceApplyAdam")
@case("ApplyAdagradV2 SparseApplyAdagradV2 ResourceSparseApplyAdagradV2")
@case("ApplyAdadelta ResourceApplyAdadelta SparseApplyAdadelta ResourceSparseApplyAdadelta")
@case("SparseApplyMomentum SparseApplyRMSProp SparseApplyAdagrad ResourceSparseApplyMomentum")
@case("ResourceSparseApplyKerasMomentum ResourceSparseApplyRMSProp ResourceSparseApplyAdagrad")
def _(op, r):
    resource, sparse = op.startswith("Resource"), "Sparse" in op
    shape = r.shape(1, 3, 1) if sparse else r.shape()
    rows = np.unique(r.indices(r.dim(), shape[0])) if sparse else None
    inputs, variables = [], []
    for argument in op_def_registry.get(op).input_arg:
        if argument.is_ref or argument.type == tf.resource.as_datatype_enum:
            variables.append(r.variable(np.asarray(positive(r, shape) / (9 if argument.name == "mg" else 1)), resource))
            inputs.append(storage(variables[-1], resource))
        elif argument.name in ("grad", "delta"):
            inputs.append(r.values([len(rows)] + shape[1:] if sparse else shape, REALS))
        else:
            inputs.append(rows if argument.name == "indices" else np.asarray(r.rng.uniform(0.1, 0.9), r.type(REALS)))
    nesterov = {"use_nesterov": r.flag()} if "Momentum" in op or "Adam" in op else {}
    return values_after(apply(op, *inputs, **nesterov), variables)


@case("Switch RefSwitch Merge")
def _(op, r):
    x = r.any()
    source = r.variable(x, False)._ref() if op == "RefSwitch" else x
    left, right = apply("RefSwitch" if op == "RefSwitch" else "Switch", source, r.flag())
    return raw.Merge(inputs=[left + 1, -right])


@case("RefIdentity RefMerge")
def _(op, r):
    start, change = alike(r, 2)
    reference = raw.RefIdentity(input=r.variable(start, False)._ref())
    if op == "RefIdentity":
        return tf.identity(raw.AssignAdd(ref=reference, value=change))
    return tf.identity(raw.RefMerge(inputs=list(raw.RefSwitch(data=reference, pred=r.flag())))[0])


@case("If StatelessIf OptionalFromValue OptionalGetValue OptionalNone")
def _(op, r):
    start = r.any(types=REALS)
    x, variable = tf.constant(start), r.variable(start, True)
    other = (lambda: variable.assign_add(x) * x) if op == "If" else (lambda: tf.square(tf.sin(tf.cos(x)) * tf.tanh(x)))
    chosen = cond_v2(tf.placeholder_with_default(r.flag(), []), lambda: tf.exp(x * x / 9), other)
    return [chosen] + (values_after(chosen, [variable]) if op == "If" else tf.gradients(chosen, x))


@case("PartitionedCall StatefulPartitionedCall")
def _(op, r):
    start = r.any()
    variable, inner = r.variable(start, True), tf.function(lambda x: (x + 1, x * x))

    def counting(x):
        before = variable.read_value()
        variable.assign_add(inner(x)[1])
        return before, variable.read_value()

    return tf.function(counting if "Stateful" in op else lambda x: inner(inner(x)[1]))(start)


@case("NoOp Assert")
def _(op, r):
    with tf.control_dependencies([tf.no_op() if op == "NoOp" else apply(op, True, ["never shown"])]):
        return tf.identity(r.any())
