"""Convolutions, poolings and batch normalisation."""

import numpy as np
import tensorflow.compat.v1 as tf

from .inputs import REALS, with_nans
from .registry import apply, case, raw


def image_shape(r, channels):
    """Some are large enough for several threads, and for several pieces of a product."""
    return [r.int(1, 3), r.int(7, 12), r.int(7, 12), channels] if r.seed % 4 else [r.int(1, 3), 33, 29, channels]


def sliding_attributes(r, window, explicit=True, square_strides=False):
    strides = [r.int(1, 3)] * 2 if square_strides else [r.int(1, 3), r.int(1, 3)]
    attributes = {"strides": [1, *strides, 1], "padding": r.pick(["SAME", "VALID"] + ["EXPLICIT"] * explicit)}
    if attributes["padding"] == "EXPLICIT":
        attributes["explicit_paddings"] = [0, 0] + [r.int(0, size - 1) for size in window for _ in "ab"] + [0, 0]
    return attributes


def result_or_gradient(op, r, y, x):
    """Small whole gradients keep long sums exact, in whatever order they are taken."""
    if "Grad" not in op and "Backprop" not in op:
        return y
    return tf.gradients(y, x, np.asarray(r.rng.randint(-2, 3, y.shape.as_list()), y.dtype.name))


@case("Conv2D Conv2DBackpropInput Conv2DBackpropFilter")
@case("DepthwiseConv2dNative DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter")
def _(op, r):
    forward, window, channels = op.split("Backprop")[0], [r.int(1, 3), r.int(1, 3)], r.dim(1)
    attributes = sliding_attributes(r, window, square_strides=forward != "Conv2D")
    if op == "Conv2D" and r.flag():
        attributes["dilations"] = [1, r.int(1, 3), r.int(1, 3), 1]
    groups = r.int(1, 3) if op == "Conv2D" else 1
    x = tf.constant(np.round(r.values(image_shape(r, channels * groups), REALS) * 4) / 4)
    weights = tf.constant(np.round(r.values(window + [channels, r.dim(1) * groups], REALS) * 4) / 4)
    return result_or_gradient(op, r, apply(forward, x, weights, **attributes), weights if "Filter" in op else x)


@case("MaxPool MaxPoolGrad MaxPoolV2 MaxPoolGradV2 AvgPool AvgPoolGrad")
def _(op, r):
    forward, window = op.replace("Grad", ""), [r.int(1, 4), r.int(1, 4)]
    x = r.values(image_shape(r, r.dim(1)), REALS)
    # With NaNs, oneDNN's gradient is not that of TensorFlow's own kernel.
    x = tf.constant(with_nans(x) if op in ("MaxPool", "MaxPoolV2") and r.seed % 3 == 0 else x)
    y = getattr(raw, forward)(
        **{"value" if "Avg" in op else "input": x},
        ksize=[1, *window, 1],
        **sliding_attributes(r, window, op == "MaxPool"),
    )
    return result_or_gradient(op, r, y, x)


@case("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def _(op, r):
    channels, training, layout = r.dim(1), r.seed % 3 > 0, r.pick(["NHWC", "NCHW"])
    shape = [r.int(2, 3), r.dim(1), r.int(2, 4)]
    shape.insert(3 if layout == "NHWC" else 1, channels)
    inputs = [tf.constant(r.values(size, ["float32"])) for size in (shape, [channels], [channels])]
    share = r.pick([1.0, 0.25])
    moving = [r.values([0 if training and share == 1 else channels], ["float32"], 0.6, 4) for _ in range(2)]
    attributes = {"is_training": training, "data_format": layout, "exponential_avg_factor": share, "epsilon": 0.01}
    outputs = apply(op.replace("Grad", ""), *inputs, *moving, **attributes)
    return result_or_gradient(op, r, outputs[0], inputs) if "Grad" in op else outputs[: 3 if training else 1]


@case("SpaceToBatchND BatchToSpaceND")
def _(op, r):
    block, rest = np.array([r.int(1, 3) for _ in range(r.int(1, 3))]), r.shape(0, 2)
    counts, margins = (
        np.array([r.int(2, 4) for _ in block]),
        np.array([[r.int(0, size), r.int(0, 1)] for size in block]),
    )
    if op == "BatchToSpaceND":
        return apply(op, r.values([r.int(1, 2) * block.prod(), *counts, *rest]), block, margins)
    return apply(op, r.values([r.int(1, 2), *(counts * block - margins.sum(1)), *rest]), block, margins)
