"""PyTorch Geometric's own objects. `make test-pyg` runs this, since its environment takes 2 GB."""

import gae
import numpy as np
import torch
from support import NODES, QUICK, InScratch, pairs, pipeline, vectors
from torch_geometric.data import Batch, Data, HeteroData

EDGES = torch.tensor(pairs()).T


class Geometric(InScratch):
    def test_features_labels_and_weights(self):
        x = torch.tensor(vectors(NODES + 1), dtype=torch.float32, requires_grad=True)
        y, weights = torch.arange(NODES + 1) % 2, torch.arange(1.0, EDGES.shape[1] + 1)
        np.savez("data.npz", edge_index=EDGES, x=x.detach(), y=y, edge_weight=weights)
        expected = pipeline("pretrain", "DATA=data.npz", "LOAD_FLAGS=--weighted --directed")
        for data in (
            Data(x, EDGES, y=y, edge_weight=weights),
            Data(x.detach().to_sparse(), EDGES, edge_attr=weights[:, None], y=y[:, None]),
        ):
            self.assert_same_run(gae.pretrain(data, weighted=True, directed=True, **QUICK), expected)
        self.assert_same_run(gae.pretrain(data, x, y, weighted=True, directed=True, **QUICK), expected)

    def test_nodes_without_edges_or_features_are_kept(self):
        run = gae.embed("base", Data(edge_index=EDGES, num_nodes=NODES + 3), quiet=True)
        self.assert_same_values(run.embeddings, range(NODES + 3))

    def test_tensors_as_pairs_and_nodes(self):
        run = gae.embed("base", Data(edge_index=EDGES, num_nodes=NODES), quiet=True)
        for count in 2, 5:
            scored = run.score(EDGES[:, :count])
            self.assert_same_values(zip(scored["source"], scored["target"]), pairs()[:count])
            self.assertTrue(scored["is_edge"].all())
        self.assert_same_values(run.similar(torch.tensor([3, 4]), k=1)["id"], [3, 4])

    def test_masks_get_a_warning_where_labels_are_fitted(self):
        data = Data(torch.tensor(vectors()), EDGES, y=torch.arange(NODES) % 2, train_mask=torch.arange(NODES) < 20)
        with self.assertWarnsRegex(UserWarning, "train_mask"):
            gae.classify("base", data, quiet=True)
        run = gae.classify("base", data, labels=torch.where(data.train_mask, data.y, -1), quiet=True)
        self.assertEqual(run.metrics["classifier"]["chosen"]["examples"], 20)

    def test_several_graphs_are_refused(self):
        with self.assertRaisesRegex(gae.Error, "several graphs"):
            gae.pretrain(Batch.from_data_list([Data(edge_index=EDGES, num_nodes=NODES)] * 2))
        with self.assertRaisesRegex(gae.Error, "cannot take a HeteroData"):
            gae.pretrain(HeteroData({("a", "to", "b"): {"edge_index": EDGES}}))
