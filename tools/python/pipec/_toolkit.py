"""Finds libdevice, NVRTC and CUDA's headers in NVIDIA's wheels. The compiler looks in CUDA toolkits by itself."""

import functools
import os
import sys

from . import _native

FOLDERS = ("cuda_nvcc", "cuda_nvrtc", "cuda_runtime", "cuda_cccl", "cu13")


@functools.cache
def offer_toolkit() -> None:
    for site in sys.path:
        for folder in FOLDERS:
            if os.path.isdir(path := os.path.abspath(os.path.join(site, "nvidia", folder))):
                _native.offer_toolkit(os.fsencode(path))
