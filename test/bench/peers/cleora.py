"""cleora.py EDGES OUT.npy: embeddings of width 128 by ten whitened iterations of Cleora (Rychalska et al., 2021)."""

import sys

import numpy as np
from pycleora import SparseMatrix, embed

with open(sys.argv[1]) as file:
    pairs = (" ".join(line.split()) for line in file if not line.startswith("#"))
    graph = SparseMatrix.from_iterator(pairs, "complex::reflexive::node")
np.save(sys.argv[2], embed(graph, feature_dim=128, num_iterations=10, whiten=True))
