"""Writes the seeds that are not text: python make_seeds.py test/fuzz/seeds"""

import collections
import io
import json
import pathlib
import pickle
import sys
import tempfile

import numpy as np
import scipy.sparse as sp
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2


def write(name, *parts):
    path = pathlib.Path(sys.argv[1], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\n~~~~\n".join(part.encode() if isinstance(part, str) else part for part in parts))


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(name, options, **arrays):
    write(f"npz/{name}", options, *(part for key, array in arrays.items() for part in (f"{key}.npy", npy(array))))


def sparse(prefix, matrix):
    return {prefix + part: np.asarray(getattr(matrix, part)) for part in ("data", "indices", "indptr", "shape")}


edges = np.array([[0, 1], [1, 2], [2, 3], [3, 4], [0, 2], [4, 5]])
adjacency = sp.coo_matrix((np.arange(1, 7, dtype=np.float32), edges.T), (6, 6))
adjacency = (adjacency + adjacency.T).tocsr()
features = np.arange(12, dtype=np.float32).reshape(6, 2) % 5
labels = np.array([0, 1, 1, 0, 2, -1])
one_hot = np.eye(3, dtype=np.int8)[labels]
names = np.array(["a", "b", "é", "d", "e", "f"])

for protocol, number in ((0, int), (2, int), (4, np.int32), (5, int)):
    graph = collections.defaultdict(list, {node: [*map(number, adjacency[node].indices)] for node in range(6)})
    as_matrix = sp.csr_matrix if protocol != 4 else np.asfortranarray
    arrays = (one_hot[:2], one_hot[:4], one_hot[4:], as_matrix(features[:4]), as_matrix(features[4:]))
    pickles = [pickle.dumps(value, protocol) for value in (graph, *arrays)]
    write(f"pickle/protocol{protocol}", "", pickles[0], "5\n4\n", *pickles[1:])

write("npy/edges", "", npy(edges), npy(features), npy(labels))
write("npy/edge_index", "store", npy(edges.T.astype(">i2")), npy(np.asfortranarray(features, "f2")), npy(one_hot))
write("npy/dense", "weighted", npy(adjacency.toarray()), npy(features > 1), npy(names))
write("npy/names", "", npy(names[edges]), "", "")
write("npy/weights", "weighted gzip", npy(np.c_[edges, np.arange(1, 7) / 2]), "", npy(labels.astype("S2")))
write("npy/stack", "top-k=2", npy(np.stack([adjacency.toarray()] * 2)), "", npy(labels[:2].astype(float)))

npz("csr", "weighted", format=np.array(b"csr"), **sparse("", adjacency))
npz("csc", "", format=np.array("csc"), **sparse("", adjacency.tocsc()))
coo = adjacency.tocoo()
npz("coo", "", format=np.array(b"coo"), row=coo.row, col=coo.col, data=coo.data, shape=np.array(coo.shape))
npz("edge_index", "", edge_index=edges.T, x=features, y=labels, edge_weight=np.ones(6), train_mask=labels > 0)
npz(
    "gnn_benchmark",
    "store",
    **sparse("adj_", adjacency),
    **sparse("attr_", sp.csr_matrix(features)),
    labels=labels,
    node_names=names,
    attr_names=names[:2],
    class_names=names[:3],
)

header = {
    "__metadata__": {"format": "pt"},
    "w": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]},
    "b": {"dtype": "BF16", "shape": [], "data_offsets": [8, 10]},
    "none": {"dtype": "BOOL", "shape": [0], "data_offsets": [10, 10]},
}
write("safetensors/three", json.dumps(header), bytes(range(10)))


def scalar_event(step):
    return b"\x10" + bytes([step]) + b"\x2a\x0d\x0a\x0b\x0a\x04loss\x15\x00\x00\x80\x3f"


write("events/steps", b"\x1a\x0dbrain.Event:2", b"\x22\x02\x0a\x00", *map(scalar_event, (1, 2, 3)), b"\x07\x00")


def strip(meta):
    """Drops what we never read, which would only dilute the mutations."""
    meta.meta_info_def.ClearField("stripped_op_list")
    meta.ClearField("object_graph_def")
    functions = meta.graph_def.library.function
    for node in [*meta.graph_def.node, *(node for function in functions for node in function.node_def)]:
        node.ClearField("experimental_debug_info")
        for key in [key for key in node.attr if key.startswith("_") or key == "config_proto"]:
            del node.attr[key]
    return meta


class Module(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([2], tf.float32)])
    def __call__(self, x):
        return tf.nn.leaky_relu(tf.squeeze(x[None], [0])) * self.weight.assign_add(1.0)


with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "words.txt").touch()
    module = Module()
    module.weight, module.words = tf.Variable(2.0), tf.saved_model.Asset(f"{folder}/words.txt")
    tf.saved_model.save(module, f"{folder}/model", signatures=module.__call__)
    model = saved_model_pb2.SavedModel.FromString(pathlib.Path(folder, "model/saved_model.pb").read_bytes())
    sparse_input = strip(model.meta_graphs[0]).signature_def["serving_default"].inputs["adj"].coo_sparse
    sparse_input.values_tensor_name = "serving_default_x:0"
    write("graph/functions_and_assets", model.SerializeToString())

v1 = tf.compat.v1
with tf.Graph().as_default():
    v1.get_variable("w", [3, 2], initializer=v1.zeros_initializer(), partitioner=v1.fixed_size_partitioner(2))
    meta = strip(v1.train.Saver().export_meta_graph())
    write("graph/partitioned", meta.SerializeToString())
    for node in meta.graph_def.node:
        node.op = {"RestoreV2": "RestoreSlice", "SaveV2": "SaveSlices"}.get(node.op, node.op)
    write("graph/old_saver", meta.SerializeToString())
    write("graph/bare", meta.graph_def.SerializeToString())
