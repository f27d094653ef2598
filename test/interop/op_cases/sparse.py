"""Sparse tensors, embedding lookups and lookup tables."""

import numpy as np
import tensorflow.compat.v1 as tf

from .inputs import NUMBERS, REALS, positive
from .registry import apply, case, raw, table


@case("SparseTensorDenseMatMul")
def _(op, r):
    (rows, depth, columns), flips = r.shape(3, 3, 1), (r.flag(), r.flag())
    dense = r.values([depth, columns][:: -1 if flips[1] else 1], REALS)
    sparse = r.sparse([rows, depth][:: -1 if flips[0] else 1])
    return apply(op, *sparse, dense, adjoint_a=flips[0], adjoint_b=flips[1])


@case("SparseToDense")
def _(op, r):
    indices, values, shape = r.sparse(r.shape(1, 3), NUMBERS)
    indices = indices[:, 0] if len(shape) == 1 and r.flag() else indices
    return apply(op, indices, shape, r.pick([values, r.values([])]), r.values([]), validate_indices=False)


@case("SparseTensorDenseAdd SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv")
def _(op, r):
    shape = r.shape(1, 3, 1)
    return apply(op, *r.sparse(shape), positive(r, shape if op == "SparseTensorDenseAdd" else r.shrunk(shape)))


@case("SparseReduceSum")
def _(op, r):
    shape = r.shape(1, 3, 1)
    return apply(op, *r.sparse(shape), r.axes(len(shape)), keep_dims=r.flag())


table("SparseReorder SparseSoftmax", lambda r: r.sparse(r.shape(2, 3, 1)))


@case("SparseAdd")
def _(op, r):
    shape = r.shape(1, 3, 1)
    return apply(op, *r.sparse(shape, ordered=True), *r.sparse(shape, ordered=True), np.abs(r.values([], REALS)))


@case("SparseReshape")
def _(op, r):
    indices, _, shape = r.sparse(r.shape(2, 3, 1))
    return apply(op, indices, shape, np.array([-1, shape[0]], "int64"))


@case("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN")
@case("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments")
@case("SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad")
@case("SparseSegmentSumGradV2 SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2")
def _(op, r):
    x, count = r.any(1, 3, 1, REALS), r.int(int("Grad" in op), 12)
    rows, segments = r.indices(count, len(x)), np.sort(r.indices(count, 5))
    if "Grad" in op:
        return apply(op, r.values((segments[-1] + 1,) + x.shape[1:], REALS), rows, segments, len(x))
    return apply(op, x, rows, segments, *([r.int(5, 7)] if "With" in op else []))


table("SparseFillEmptyRows", lambda r: [*r.sparse([r.dim(1)] + r.shape(0, 2, 1), NUMBERS), r.values([])])


@case("HashTable InitializeTable LookupTableImport LookupTableFind LookupTableSize")
@case("HashTableV2 InitializeTableV2 LookupTableImportV2 LookupTableFindV2 LookupTableSizeV2")
def _(op, r):
    version, key_type = "V2" if "V2" in op else "", r.pick(["int32", "int64", "string"])
    keys, wanted = r.rng.permutation(20)[: r.dim(1)] - 5, r.indices(r.shape(), 20) - 5
    keys, wanted = (
        tf.constant(np.asarray(k).astype(str if key_type == "string" else key_type)) for k in (keys, wanted)
    )
    types = ["int32", "float32"] if key_type == "int32" else NUMBERS
    values = r.values(keys.shape.as_list(), types)
    lookup = getattr(raw, "HashTable" + version)(key_dtype=key_type, value_dtype=values.dtype)
    filler = op if "Import" in op else "InitializeTable" + version
    with tf.control_dependencies([apply(filler, lookup, keys, values)]):
        return apply("LookupTableFind" + version, lookup, wanted, r.values([], types)), apply(
            "LookupTableSize" + version, lookup
        )
