"""Random ops."""

import numpy as np

from .inputs import NUMBERS, REALS
from .registry import apply, case, raw, table


@case("RandomUniform RandomStandardNormal TruncatedNormal RandomUniformInt")
@case("StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal StatelessRandomUniformInt")
@case("StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2 StatelessRandomUniformIntV2")
def _(op, r):
    inputs, seed = [np.array(r.shape(0, 3), "int32")], r.indices(2, 1000) - 500
    attributes = {} if "Stateless" in op else {"seed": r.int(1, 99), "seed2": r.int(0, 99)}
    if "Stateless" in op:
        inputs += [*raw.StatelessRandomGetKeyCounter(seed=seed), 1] if "V2" in op else [seed]
    if "Int" in op:
        return apply(op, *inputs, *(np.asarray(bound, r.type(NUMBERS[2:])) for bound in (-5, 1000)), **attributes)
    return apply(op, *inputs, dtype=r.type(REALS), **attributes)


table("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", lambda r: [r.indices(2, 1000) - 500])
table("StatelessRandomGetAlg", lambda r: [{}])
