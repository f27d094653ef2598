"""Element-wise ops, reductions, searches and products."""

import numpy as np
import tensorflow.compat.v1 as tf

from .inputs import NUMBERS, REALS, alike, positive
from .registry import apply, case, raw, table


def nonzero_divisor(r, types):
    x, y = r.pair(types)
    return x, np.where(y == 0, 3, y).astype(y.dtype)


def with_specials(r):
    x = r.any(types=REALS)
    return [np.select([x > 3, x > 2, x < -3], [np.nan, np.inf, -np.inf], x).astype(x.dtype)]


table("Neg Abs Sign Square ZerosLike OnesLike Identity StopGradient PreventGradient", lambda r: [r.any()])
table("Snapshot Rank", lambda r: [r.any()])
table("Exp Expm1 Floor Ceil Rint Sin Cos Erf Erfc Tanh Sigmoid Reciprocal Inv L2Loss", lambda r: [r.any(types=REALS)])
table("Round", lambda r: [np.round(r.any(types=REALS) * 2) / 2])
table("Relu Relu6 Elu Selu Softplus Softsign", lambda r: [r.any(types=REALS) * r.pick([2, 40])])
table("Log Log1p Sqrt Rsqrt", lambda r: [positive(r, r.shape())])
table("IsNan IsInf IsFinite", with_specials)
table("LeakyRelu", lambda r: [r.any(types=REALS)], alpha=0.3)
table("LeakyReluGrad", lambda r: alike(r, 2), alpha=0.3)
table("CheckNumerics", lambda r: [r.any(types=REALS)], message="fine")
table("ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad SigmoidGrad TanhGrad", lambda r: alike(r, 2))
table("SqrtGrad RsqrtGrad ReciprocalGrad", lambda r: [np.abs(x) + 1 for x in alike(r, 2)])
table("Add AddV2 Sub Mul Maximum Minimum SquaredDifference", lambda r: r.pair(NUMBERS))
table("Equal NotEqual Less LessEqual Greater GreaterEqual", lambda r: r.pair(NUMBERS))
table("Div FloorDiv FloorMod Mod", lambda r: nonzero_divisor(r, NUMBERS))
table("RealDiv", lambda r: nonzero_divisor(r, REALS))
table("DivNoNan MulNoNan Xdivy", lambda r: r.pair(REALS))
table("Xlogy Xlog1py", lambda r: [np.abs(x) for x in r.pair(REALS)])
table("Pow", lambda r: [np.abs(x) for x in r.pair(NUMBERS)])
table("LogicalAnd LogicalOr", lambda r: r.pair(["bool"]))
table("LogicalNot", lambda r: [r.any(types=["bool"])])
table("AddN IdentityN ShapeN", lambda r: [alike(r, r.int(1, 4), NUMBERS)])
table("ClipByValue", lambda r: [r.any(), r.values([], low=-3, high=-1), r.values([], low=1, high=3)])
table("BroadcastArgs BroadcastGradientArgs", lambda r: [np.array(x.shape, "int32") for x in r.pair(REALS)])
table("Softmax LogSoftmax", lambda r: [r.any(1, 3, 1, REALS) * r.pick([1, 60])])
table("BiasAddGrad", lambda r: [r.any(2 + r.seed % 2, types=REALS), {"data_format": ["NHWC", "NCHW"][r.seed % 2]}])


@case("Cast")
def _(op, r):
    """The second result is a double again, so that the comparison sees the last bit of the float."""
    plain = apply(op, np.abs(r.any()), DstT=r.pick(NUMBERS + ("bool", "uint8", "int16", "uint32")), Truncate=r.flag())
    narrowed = apply(op, r.rng.uniform(-4, 4, 9), DstT="float32", Truncate=r.seed % 2 == 0)
    return plain, tf.cast(narrowed, "float64")


@case("Select SelectV2")
def _(op, r):
    shape = r.shape(1)
    if op == "Select":
        condition = r.values(r.pick([[], shape[:1], shape]), ["bool"])
        return raw.Select(condition=condition, x=r.values(shape), y=r.values(shape))
    return apply(op, r.values(r.shrunk(shape), ["bool"]), r.values(r.shrunk(shape)), r.values(r.shrunk(shape)))


@case("BiasAdd BiasAddV1")
def _(op, r):
    x = r.any(2)
    first = op == "BiasAdd" and x.ndim > 2 and r.flag()
    return apply(op, x, r.values([x.shape[1 if first else -1]]), **({"data_format": "NCHW"} if first else {}))


@case("Sum Mean Prod Max Min All Any")
def _(op, r):
    types = ["bool"] if op in ("All", "Any") else REALS if op == "Prod" else NUMBERS
    x = r.any(0, 3 if op == "Prod" else 4, int(op == "Mean" and "int" in r.type()), types)
    x = np.asarray(x / 3, x.dtype) if op == "Prod" else x
    return getattr(raw, op)(input=x, axis=r.axes(x.ndim), keep_dims=r.flag())


@case("Cumsum Cumprod")
def _(op, r):
    x = r.any(1)
    return apply(op, x, r.axis(x.ndim), exclusive=r.flag(), reverse=r.flag())


@case("ArgMax ArgMin")
def _(op, r):
    x = r.any(1, least=1)
    return apply(op, x, r.axis(x.ndim), output_type=r.pick(["int32", "int64"]))


@case("TopKV2")
def _(op, r):
    x = r.any(1, 3)
    return apply(op, x, r.int(0, x.shape[-1]))


@case("InTopK InTopKV2")
def _(op, r):
    scores = r.values([r.dim(), r.dim(1)], ["float32"])
    targets = r.indices(len(scores), scores.shape[1], "int32")
    return getattr(raw, op)(predictions=scores, targets=targets, k=r.int(1, 3))


@case("LowerBound UpperBound")
def _(op, r):
    rows = r.dim()
    return apply(op, np.sort(r.values([rows, r.dim(1)])), r.values([rows, r.dim()]), out_type=r.pick(NUMBERS[2:]))


@case("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits")
def _(op, r):
    logits = r.values([r.dim(), r.dim(1)], REALS) * r.pick([1, 60])
    sparse = op.startswith("Sparse")
    return apply(op, logits, r.indices(len(logits), logits.shape[1]) if sparse else positive(r, logits.shape))


@case("MatMul SparseMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _(op, r):
    batch, (rows, depth, columns) = r.shape(0, 2) if "Batch" in op else [], r.shape(3, 3)
    flips, types = (r.flag(), r.flag()), ["float32"] if op == "SparseMatMul" else NUMBERS
    a, b = ((r.shrunk(batch) if "V" in op else batch) for _ in range(2))
    a = r.values(a + [rows, depth][:: -1 if flips[0] else 1], types)
    b = r.values(b + [depth, columns][:: -1 if flips[1] else 1], types)
    attributes = dict(zip(("adj_x", "adj_y") if "Batch" in op else ("transpose_a", "transpose_b"), flips))
    return apply(op, a, b, **attributes, **({"Tout": r.type()} if "V3" in op else {}))
