"""Finds libdevice in NVIDIA's wheels. The compiler looks in CUDA toolkits by itself."""

import functools
import os
import sys

from . import _native

FOLDERS = ("nvidia/cuda_nvcc/nvvm/libdevice", "nvidia/cu13/nvvm/libdevice")


@functools.cache
def offer_libdevice() -> None:
    for site in sys.path:
        for folder in FOLDERS:
            if os.path.isdir(path := os.path.abspath(os.path.join(site, folder))):
                _native.offer_libdevice(os.fsencode(path))
