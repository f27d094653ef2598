"""Run a PyTorch script that was written for the CPU, unchanged, on another device.

python on_device.py cuda pyg_gae.py DATA --loss exact
"""

import os
import runpy
import sys
import time

import torch
import torch_geometric  # noqa: F401 (its own tables stay on the CPU)

device, script = sys.argv[1:3]
from_numpy, to_numpy, clock = torch.from_numpy, torch.Tensor.numpy, time.perf_counter


def clock_after_kernels():
    if device != "cpu":
        torch.cuda.synchronize()
    return clock()


torch.set_default_device(device)
torch.from_numpy = lambda array: from_numpy(array).to(device)
torch.Tensor.numpy = lambda tensor: to_numpy(tensor.cpu())
time.perf_counter = clock_after_kernels
sys.argv = sys.argv[2:]
sys.path.insert(0, os.path.dirname(script))
runpy.run_path(script, run_name="__main__")
