"""configs/default.json in PyTorch, set up as fast as its users can make it: CSR matrices that are rebuilt without
sorting, a backward pass that uses the adjacency's symmetry, fused Adam, and non-edges that are not checked.

    python pyg_default.py CONFIG.json GRAPH.npz [--steps 20]
"""

import argparse
import json
import time
import warnings

import graphs
import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F

warnings.simplefilter("ignore")


class Product(torch.autograd.Function):
    """matrix @ x, given the matrix's transpose, which autograd would otherwise sort out in every step."""

    @staticmethod
    def forward(context, x, matrix, transpose):
        context.transpose = transpose
        return matrix @ x

    @staticmethod
    def backward(context, gradient):
        return context.transpose @ gradient.contiguous(), None, None


class Pattern:
    """A CSR matrix whose entries are numbered, so that a step can keep some of them."""

    def __init__(self, numbered):
        numbered = numbered.tocsr().sorted_indices()
        self.shape, self.number = numbered.shape, torch.from_numpy(numbered.data - 1).long()
        self.starts, self.columns = torch.from_numpy(numbered.indptr).long(), torch.from_numpy(numbered.indices).int()
        self.rows = torch.repeat_interleave(self.starts.diff())

    def keep(self, kept):
        """Row starts and the places of the entries that stay."""
        kept = kept[self.number]
        return F.pad(kept.cumsum(0), (1, 0))[self.starts].int(), kept.nonzero()[:, 0]

    def matrix(self, starts, places, values):
        return torch.sparse_csr_tensor(starts, self.columns[places], values, self.shape)


class Model(torch.nn.Module):
    def __init__(self, config, features, edges):
        super().__init__()
        self.config, self.edges, nodes = config, torch.from_numpy(edges).long(), features.shape[0]
        self.weights = torch.nn.Parameter(
            torch.nn.init.xavier_uniform_(torch.empty(features.shape[1], config["latent"]))
        )
        self.degree = torch.nn.Parameter(torch.zeros(12))
        self.floors = torch.tensor([1, 2, 3, 5, 9, 17, 33, 65, 129, 257, 513])
        half = sp.coo_matrix((np.arange(len(edges)) + 2, edges.T), (nodes, nodes))
        self.adjacency = Pattern(half + half.T + sp.identity(nodes, dtype=np.int64))
        self.dense = torch.from_numpy(features) if isinstance(features, np.ndarray) else None
        if self.dense is None:
            numbered = sp.csr_matrix((np.arange(features.nnz) + 1, features.indices, features.indptr), features.shape)
            self.values, self.features = torch.from_numpy(features.data), (Pattern(numbered), Pattern(numbered.T))

    def project(self, rate):
        if self.dense is not None:
            return (self.dense * (torch.rand_like(self.dense) >= rate)) @ (self.weights / (1 - rate))
        kept, sides = torch.rand(len(self.values)) >= rate, []
        for pattern in self.features:
            starts, places = pattern.keep(kept)
            sides.append(pattern.matrix(starts, places, self.values[pattern.number[places]] / (1 - rate)))
        return Product.apply(self.weights, *sides)

    def forward(self, hidden, rate):
        starts, places = self.adjacency.keep(F.pad(~hidden, (1, 0), value=True))
        degrees = starts.diff()
        scale = degrees.float().rsqrt()
        values = scale[self.adjacency.rows[places]] * scale[self.adjacency.columns[places]]
        a = self.adjacency.matrix(starts, places, values)
        z = h = F.normalize(self.project(rate)) if self.config["encoder"] == "normalised" else self.project(rate)
        for _ in range(self.config["hops"]):
            z = h + Product.apply(z, a, a)
        terms = torch.cat([self.degree[:1], self.degree[1:].cumsum(0)])
        bias = 2 + 5 * terms[torch.bucketize(degrees - 1, self.floors, right=True)]
        return torch.cat([self.config["length"] * F.normalize(z[:, :-1]), bias[:, None]], 1)

    def loss(self):
        config = self.config
        hidden = torch.rand(len(self.edges)) < config["edge_mask"]
        z, present = self(hidden, config["feature_dropout"]), self.edges[hidden]
        pairs = torch.cat([present, torch.randint(len(z), (int(config["negatives"] * len(present)), 2))])
        left, right = (z.index_select(0, ends) for ends in pairs.T.contiguous())
        logits = (left * right).sum(1) + config["offset"]
        return F.softplus(-logits[: len(present)]).mean() + F.softplus(logits[len(present) :]).mean()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("config")
    parser.add_argument("graph", help="a dataset.h5's features and edges, as training.py saves them")
    parser.add_argument("--steps", type=int, default=20)
    args = parser.parse_args()
    with open(args.config) as file:
        config = json.load(file)
    assert config["mean_of_last"] == config["hops"] + 1 and config["degree_column"], "the default model has changed"

    graph = np.load(args.graph)
    features = sp.csr_matrix((graph["data"], graph["indices"], graph["indptr"]), graph["shape"])
    torch.manual_seed(0)
    model = Model(config, features.toarray() if features.nnz > graph["shape"].prod() / 2 else features, graph["train"])
    optimizer = torch.optim.Adam(model.parameters(), lr=config["learning_rate"], fused=True)
    seconds = []
    for _ in range(args.steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        model.loss().backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)
    z = model(torch.zeros(len(model.edges), dtype=torch.bool), 0).detach().numpy()
    auc, ap = graphs.link_scores(z, graph["test"], graph["test_absent"])
    print(json.dumps({"step_ms": 1e3 * float(np.median(seconds)), "auc": auc, "ap": ap}))


if __name__ == "__main__":
    main()
