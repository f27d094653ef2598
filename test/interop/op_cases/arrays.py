"""Ops that make, reshape, cut, join and index arrays."""

import numpy as np
import tensorflow.compat.v1 as tf

from .inputs import NUMBERS, REALS, alike, with_nans
from .registry import apply, case, raw, table

table("Shape Size", lambda r: [r.any(), {"out_type": r.pick(["int32", "int64"])}])
table("Fill", lambda r: [np.array(r.shape(), "int32"), r.values([])])
table("Where", lambda r: [r.any(1, types=("bool", "float32", "int32"))])
table("Unique", lambda r: [with_nans(r.values([r.int(0, 12)])), {"out_idx": r.pick(["int32", "int64"])}])
table("ListDiff", lambda r: [with_nans(np.round(r.values([r.int(0, 9)]))) for _ in range(2)])
table("InvertPermutation", lambda r: [r.rng.permutation(r.int(0, 7)).astype("int32")])
table("Diag", lambda r: [r.values([r.dim(1)])])
table("DiagPart", lambda r: [r.values([r.dim(1)] * 2)])
table("MatrixDiag", lambda r: [r.any(1, 3)])
table("MatrixDiagPart", lambda r: [r.any(2, 4)])
table("MatrixDiagV2 MatrixDiagV3", lambda r: [r.any(1, 3, 1), 0, -1, -1, r.values([])])
table("MatrixDiagPartV2 MatrixDiagPartV3", lambda r: [r.any(2, 4, 1), 0, r.values([])])
table("MatrixBandPart", lambda r: [r.any(2, 4, 1), r.int(-1, 1), r.int(-1, 1)])
table("Const", lambda r: [{"value": tf.make_tensor_proto(r.any()), "dtype": r.type()}])


@case("Range")
def _(op, r):
    start, steps, delta = r.values([]), r.dim(), np.asarray(r.pick([-2, 1, 3]), r.type())
    return raw.Range(start=start, limit=np.asarray(start + (steps + 0.5) * delta, r.type()), delta=delta)


@case("PlaceholderWithDefault EnsureShape")
def _(op, r):
    x = r.any()
    return apply(op, x, shape=[None if r.flag() else dim for dim in x.shape])


@case("Reshape")
def _(op, r):
    x = r.any(1)
    shape = list(r.rng.permutation(x.shape))
    shape[0] = -1 if r.flag() and all(shape[1:]) else shape[0]
    return apply(op, x, np.array(shape, "int64"))


@case("ExpandDims")
def _(op, r):
    x = r.any()
    return raw.ExpandDims(input=x, axis=r.axis(x.ndim + 1))


@case("Squeeze")
def _(op, r):
    x = r.values(r.shrunk(r.shape(2)))
    return raw.Squeeze(input=x, axis=[axis for axis in r.axes(x.ndim) if x.shape[axis] == 1])


@case("OneHot")
def _(op, r):
    indices = r.indices(r.shape(0, 2), 6) - 1
    return apply(op, np.asarray(indices), r.dim(), r.values([]), r.values([]), axis=r.int(-1, indices.ndim))


@case("BroadcastTo")
def _(op, r):
    shape = r.shape()
    return apply(op, r.values(r.shrunk(shape)), np.array(shape, "int32"))


@case("Tile Transpose ReverseV2 Pad PadV2")
def _(op, r):
    x = r.any()
    if "Pad" in op:
        return apply(op, x, r.indices([x.ndim, 2], 3), *([r.values([])] if op == "PadV2" else []))
    return apply(op, x, {"Tile": r.indices(x.ndim, 4), "Transpose": r.rng.permutation(x.ndim)}.get(op, r.axes(x.ndim)))


@case("Slice")
def _(op, r):
    x = r.any(1)
    begin = [r.int(0, dim) for dim in x.shape]
    return apply(op, x, begin, [r.int(-1, dim - start) for dim, start in zip(x.shape, begin)])


@case("StridedSlice StridedSliceGrad")
def _(op, r):
    x, subscripts = tf.constant(r.any(1, types=REALS)), []
    dims, from_back = x.shape.as_list(), r.flag()
    for dim in (dims[::-1] if from_back else dims)[: r.int(1, len(dims))]:
        bounds = [None if r.flag() else r.int(-7, 7) for _ in range(2)]
        subscripts.append(r.axis(dim) if dim and r.flag() else slice(*bounds, r.pick([1, 1, 2, -1, -3])))
        subscripts += [None] * (r.int(0, 3) == 0)
    part = x[tuple([Ellipsis] + subscripts[::-1] if from_back else subscripts)]
    return part if op == "StridedSlice" else tf.gradients(part, x, r.values(part.shape.as_list(), REALS))


@case("Pack")
def _(op, r):
    parts = alike(r, r.int(1, 3), NUMBERS)
    return apply(op, parts, axis=r.axis(parts[0].ndim + 1))


@case("Unpack")
def _(op, r):
    x = r.any(1, least=1)
    axis = r.axis(x.ndim)
    return apply(op, x, num=x.shape[axis], axis=axis)


@case("Concat ConcatV2 ConcatOffset Split SplitV")
def _(op, r):
    shape = r.shape(1)
    axis, sizes = r.int(0, len(shape) - 1), [r.dim()] * r.int(2, 3) if op == "Split" else r.shape(2, 4)
    parts = [r.values(shape[:axis] + [size] + shape[axis + 1 :]) for size in sizes]
    if op == "Split":
        return raw.Split(axis=axis, value=np.concatenate(parts, axis), num_split=len(sizes))
    if op == "SplitV":
        whole = np.concatenate(parts, axis)
        return raw.SplitV(value=whole, size_splits=[-1] + sizes[1:], axis=axis, num_split=len(sizes))
    if op == "ConcatV2":
        return apply(op, parts, axis - len(shape) * r.flag())
    return apply(op, axis, parts if op == "Concat" else [np.array(part.shape, "int32") for part in parts])


@case("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def _(op, r):
    x = r.any(2, least=1)
    return apply(op, x, r.values(x.shape[:-2] + (min(x.shape[-2:]),)), *([0] if "V" in op else []))


@case("Gather GatherV2 ResourceGather")
def _(op, r):
    x = r.any(1, least=1)
    axis = r.int(0, x.ndim - 1) if op == "GatherV2" else 0
    batch = r.int(0, axis)
    indices = r.indices(list(x.shape[:batch]) + r.shape(0, 2), x.shape[axis])
    if op == "ResourceGather":
        return apply(op, r.variable(x, True).handle, indices, dtype=x.dtype)
    return apply(op, x, indices, axis, batch_dims=batch) if op == "GatherV2" else apply(op, x, indices)


@case("GatherNd ResourceGatherNd ScatterNd TensorScatterAdd TensorScatterUpdate")
def _(op, r):
    x, count = r.any(1, least=1), r.dim()
    depth = r.int(1, x.ndim)
    indices = np.stack([r.indices(count, dim, "int64") for dim in x.shape[:depth]], axis=1)
    indices = np.unique(indices, axis=0) if "Update" in op else indices
    updates = r.values(indices.shape[:1] + x.shape[depth:])
    if op == "ResourceGatherNd":
        return apply(op, r.variable(x, True).handle, indices, dtype=x.dtype)
    if op == "ScatterNd":
        return apply(op, indices, updates, np.array(x.shape, "int64"))
    return apply(op, x, indices) if op == "GatherNd" else apply(op, x, indices, updates)


@case("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin")
def _(op, r):
    x = r.any(1, 3)
    return apply(op, x, np.asarray(r.indices(x.shape[: r.int(1, min(x.ndim, 2))], 9) - 1), 9)


@case("SegmentSum SegmentMean SegmentMax SegmentMin")
def _(op, r):
    x = r.any(1, 3, 1)
    return apply(op, x, np.sort(r.indices(len(x), 5)))


@case("DynamicStitch ParallelDynamicStitch")
def _(op, r):
    order, row = r.rng.permutation(7).astype("int32"), r.shape(0, 2)
    indices = [order[0], order[1:5].reshape(2, 2), order[5 if "Parallel" in op else 4 :]]
    return apply(op, indices, [r.values(list(part.shape) + row) for part in indices])


@case("DynamicPartition")
def _(op, r):
    x, parts = r.any(1, 3), r.int(1, 4)
    return apply(op, x, r.indices(x.shape[: r.int(0, x.ndim)], parts, "int32"), num_partitions=parts)
