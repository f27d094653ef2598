"""The tensors of any TensorFlow checkpoint."""

import hashlib
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._programs import StrPath, ask, call, path_argument


def read_checkpoint(path: StrPath) -> dict[str, NDArray[Any]]:
    """A checkpoint's tensors by name. `path` is a prefix, one of its files, a folder, a run or a SavedModel.

    Strings are `bytes` in an array of objects. A type that NumPy lacks, such as bfloat16, becomes a wider one that
    holds it exactly. Variants and resources, which only TensorFlow can read, are left out with a warning.
    """
    listing = ask("gae-ckpt", "list", path_argument(path))
    prefix, tensors = listing["prefix"], listing["tensors"]
    opaque = [name for name, tensor in tensors.items() if tensor["dtype"] in ("variant", "resource")]
    strings = [name for name, tensor in tensors.items() if tensor["dtype"] == "string"]
    if opaque:
        warnings.warn(f"only TensorFlow can read these tensors, so they are left out: {opaque}", stacklevel=2)

    arrays = {}
    if len(opaque + strings) < len(tensors):
        arrays.update(_read_numbers(prefix, opaque + strings))
    if strings:
        arrays.update(_read_strings(prefix, strings))
    return {name: arrays[name] for name in tensors if name not in opaque}


def _read_numbers(prefix: str, others: list[str]) -> dict[str, NDArray[Any]]:
    with tempfile.TemporaryDirectory(prefix="gae-") as scratch:
        file = Path(scratch, "tensors.npz")
        call("gae-ckpt", "export", prefix, file, "--widen", *(f"--drop={name}" for name in others))
        with np.load(file) as archive:
            # By the members' own names, since NumPy would confuse the tensors "w" and "w.npy".
            return {member.removesuffix(".npy"): archive[member] for member in archive.zip.namelist()}


def _read_strings(prefix: str, names: list[str]) -> dict[str, NDArray[Any]]:
    """These go through JSON, because an .npz would lose a NUL at the end of a string."""
    as_bytes = np.frompyfunc(lambda text: text.encode() if isinstance(text, str) else bytes.fromhex(text["hex"]), 1, 1)
    shown = ask("gae-ckpt", "show", prefix, *(f"--only={name}" for name in names))["tensors"]
    return {
        name: as_bytes(np.array(tensor["values"], dtype=object).ravel()).reshape(tensor["shape"])
        for name, tensor in shown.items()
    }


def prefix_of(checkpoint: str) -> Path:
    """The prefix that a folder, a run or the name `base` stands for now."""
    return Path(os.fsdecode(call("gae-ckpt", "latest", checkpoint).removesuffix(b"\n"))).absolute()


def weights_digest(checkpoint: StrPath) -> str:
    """The digest that a run of embed, classify or predict records as its `start`."""
    return hashlib.sha256(call("gae-ckpt", "list", "--sha256", checkpoint, show="nothing")).hexdigest()
