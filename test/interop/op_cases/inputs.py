"""Random inputs for the cases."""

import numpy as np
import tensorflow.compat.v1 as tf

REALS, NUMBERS = ("float32", "float64"), ("float32", "float64", "int32", "int64")


class Draw:
    """Seeded inputs. An axis may be empty unless `least` says otherwise."""

    def __init__(self, seed):
        self.rng = np.random.RandomState(seed)
        self.seed = seed

    def int(self, low, high):
        return int(self.rng.randint(low, high + 1))

    def flag(self):
        return bool(self.int(0, 1))

    def pick(self, items):
        return items[self.int(0, len(items) - 1)]

    def type(self, types=NUMBERS):
        return types[self.seed % len(types)]

    def dim(self, least=0):
        return self.pick([least, 1, 2, 2, 3, 3, 4, 5, 9])

    def shape(self, low=0, high=4, least=0):
        return [self.dim(least) for _ in range(self.int(low, high))]

    def values(self, shape, types=NUMBERS, low=-4.0, high=4.0):
        """Reals are sometimes whole, so that ties and zeros occur."""
        values, dtype = self.rng.uniform(low, high, shape), self.type(types)
        return np.asarray(values > 0 if dtype == "bool" else np.round(values) if self.int(0, 2) == 0 else values, dtype)

    def any(self, low=0, high=4, least=0, types=NUMBERS):
        return self.values(self.shape(low, high, least), types)

    def indices(self, shape, limit, dtype=None):
        return np.asarray(self.rng.randint(0, limit, shape), dtype or self.pick(["int32", "int64"]))

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank):
        return np.array([axis - rank * self.flag() for axis in range(rank) if self.flag()], "int32")

    def shrunk(self, shape):
        """A shape that broadcasts to this one."""
        return [dim if self.flag() else 1 for dim in shape[self.int(0, len(shape)) :]]

    def pair(self, types):
        shape = self.shape()
        return self.values(self.shrunk(shape), types), self.values(self.shrunk(shape), types)

    def sparse(self, shape, types=REALS, ordered=False):
        indices = np.argwhere(self.rng.uniform(size=shape) < 0.5)
        indices = indices if ordered else self.rng.permutation(indices)
        return indices, self.values([len(indices)], types), np.array(shape, "int64")

    def variable(self, value, resource):
        return tf.Variable(value, use_resource=resource)


def positive(r, shape):
    return r.values(shape, REALS, 0.6, 4)


def alike(r, count, types=REALS, **bounds):
    shape = r.shape(**bounds)
    return [r.values(shape, types) for _ in range(count)]


def with_nans(x):
    return np.where(x > 1, np.nan, x).astype(x.dtype) if x.dtype.kind == "f" else x
