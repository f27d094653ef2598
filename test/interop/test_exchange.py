"""NumPy, h5py and safetensors open our exports, and we import what they write."""

import hashlib
import json
import os

import h5py
import numpy as np
import safetensors.numpy
import tensorflow as tf
from support import FIXTURES, InScratch, read_json, run

DTYPES = os.path.join(FIXTURES, "tf", "v2_dtypes_tf2")
DROPPED = ["--drop", "q*", "--drop", "bfloat16"]


def datasets(path):
    found = {}

    def visit(name, item):
        if isinstance(item, h5py.Dataset):
            found[item.attrs.get("tensor_name", name.encode()).decode()] = item[()]

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


class Exchange(InScratch):
    def assert_as_tensorflow_wrote(self, arrays):
        expected = read_json(DTYPES + "/expected.json")["tensors"]
        self.assertGreaterEqual(len(arrays), 36)
        for name, value in arrays.items():
            array = np.asarray(value)
            raw = array.tobytes()
            if array.dtype.kind == "S":
                raw = b"".join(len(text).to_bytes(8, "little") + text for text in array.ravel().tolist())
            else:
                self.assertEqual(array.dtype.name, expected[name]["dtype"])
            self.assertEqual(
                (list(array.shape), hashlib.sha256(raw).hexdigest()),
                (expected[name]["shape"], expected[name]["sha256"]),
                name,
            )

    def test_exports_open(self):
        run("gae-ckpt", "export", DTYPES, "all.npz", *DROPPED)
        run("gae-ckpt", "export", DTYPES, "all.h5", *DROPPED)
        run("gae-ckpt", "export", DTYPES, "all.safetensors", *DROPPED, "--drop", "string", "--drop", "complex")
        for arrays in (dict(np.load("all.npz")), datasets("all.h5"), safetensors.numpy.load_file("all.safetensors")):
            self.assert_as_tensorflow_wrote(arrays)

    def test_slots_and_bfloat16_open_in_h5py(self):
        prefix = os.path.join(FIXTURES, "reference", "small_gae_tf1", "model.ckpt")
        run("gae-ckpt", "export", prefix, "model.h5")
        arrays = datasets("model.h5")
        self.assertEqual(len(arrays), 8)
        for name, array in arrays.items():
            np.testing.assert_array_equal(array, tf.train.load_variable(prefix, name))
        run("gae-ckpt", "export", DTYPES, "half.h5", "--only", "bfloat16/scalar")
        self.assertEqual(datasets("half.h5"), {"bfloat16/scalar": 1.5})

    def test_imports(self):
        numbers = np.arange(24).reshape(2, 3, 4)
        arrays = {
            "a/plain": numbers.astype("f4"),
            "half": numbers.astype("f2"),
            "flags": numbers > 5,
            "step": np.array(7),
        }
        safetensors.numpy.save_file(arrays, "in.safetensors", metadata={"by": "a test"})
        arrays.update(columns=np.asfortranarray(numbers), swapped=numbers.astype(">f8"), complex=numbers * 1j)
        words = np.array(["a", "模型", ""])
        np.savez_compressed("in.npz", words=words, **arrays)
        with h5py.File("in.h5", "w") as file:
            file.update(arrays)
            file["words"] = words.astype(h5py.string_dtype())
        arrays["words"] = np.char.encode(words).astype(object)
        for suffix, count in (("safetensors", 4), ("npz", 8), ("h5", 8)):
            prefix = run("gae-ckpt", "import", "in." + suffix, suffix + "/")
            self.assertEqual(len(tf.train.list_variables(prefix)), count)
            for name, _ in tf.train.list_variables(prefix):
                read = np.asarray(tf.train.load_variable(prefix, name))
                np.testing.assert_array_equal(read, arrays[name])
                self.assertEqual(read.dtype.name, arrays[name].dtype.name)

    def test_shown_values_lose_no_digit(self):
        bits = np.random.RandomState(0).randint(2**32, size=4000, dtype=np.uint32)
        arrays = {"single": bits.view("f4"), "double": bits.view("f8"), "half": np.arange(2**16, dtype="u2").view("f2")}
        np.savez("in.npz", **arrays)
        shown = json.loads(run("gae-ckpt", "show", "--json", run("gae-ckpt", "import", "in.npz", "model")))["tensors"]
        for name, array in arrays.items():
            np.testing.assert_array_equal(
                np.array([float(value) for value in shown[name]["values"]]).astype(array.dtype), array
            )

    def test_unsigned_values_are_fed_whole(self):
        with tf.Graph().as_default() as graph:
            tf.compat.v1.placeholder(tf.uint64, [None], "x")
        tf.io.write_graph(graph, ".", "graph.pb", as_text=False)
        values = np.array([1, 2**53 + 1, 2**64 - 1], np.uint64)
        with h5py.File("x.h5", "w") as file:
            file["x"] = values
        np.savetxt("x.csv", values[:2], "%d")
        for source, expected in (("x.h5", values), ("x.csv", values[:2])):
            run("gae-run", "graph.pb", "--feed", "x=@" + source, "--fetch", "x", "--output", "x.npy")
            np.testing.assert_array_equal(np.load("x.npy"), expected, strict=True)
