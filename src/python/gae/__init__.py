"""Graph autoencoders from Python.

    run = gae.pretrain(edges, features=features)
    run.embeddings, run.metrics, run.top_links()

This package only writes inputs to files, starts the programs of gae, and reads their results. The programs are
installed separately, and docs/python.md is the manual.
"""

from ._checkpoints import read_checkpoint
from ._errors import Error, Stopped
from ._pipeline import classify, embed, finetune, predict, pretrain
from ._programs import use
from ._run import Run
from ._run import open as open

__version__ = "0.2.0"

# `open` is left out, so that `from gae import *` does not hide Python's own.
__all__ = ["Error", "Run", "Stopped", "classify", "embed", "finetune", "predict", "pretrain", "read_checkpoint", "use"]
