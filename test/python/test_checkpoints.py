"""read_checkpoint gives the values that TensorFlow wrote into the fixtures."""

import hashlib
import json
import unittest
import warnings

import gae
import numpy as np
from support import ROOT


def digest(array):
    """As in the fixtures' expected.json."""
    if array.dtype == object:
        return hashlib.sha256(b"".join(len(text).to_bytes(8, "little") + text for text in array.ravel())).hexdigest()
    return hashlib.sha256(array.tobytes()).hexdigest()


class Checkpoints(unittest.TestCase):
    def test_every_fixture(self):
        compared = 0
        for file in sorted(ROOT.glob("test/fixtures/tf/*/expected.json")):
            expected = json.loads(file.read_text())
            if "tensors" not in expected:
                continue
            with self.subTest(file.parent.name), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "only TensorFlow can read")
                arrays = gae.read_checkpoint(file.parent / expected["prefix"])
                tensors = {name: tensor for name, tensor in expected["tensors"].items() if tensor["dtype"] != "variant"}
                self.assertEqual(set(arrays), set(tensors))
                for name, tensor in tensors.items():
                    array = arrays[name]
                    self.assertEqual(list(array.shape), tensor["shape"], name)
                    if tensor["dtype"] in (array.dtype.name, "string"):
                        self.assertEqual(digest(array), tensor["sha256"], name)
                    else:  # widened
                        head = np.array(tensor["head"], dtype=float)
                        np.testing.assert_array_equal(array.ravel()[: len(head)], head, name)
                    compared += 1
        self.assertGreater(compared, 200)
