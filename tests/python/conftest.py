import ctypes
import functools
import os

import pipec
import pytest

# The compiler is under test, not its cache. JAX would otherwise take most of the GPU.
os.environ.update(PIPEC_CACHE_SIZE="0", XLA_PYTHON_CLIENT_PREALLOCATE="false")
# For arrays in shards.
os.environ["JAX_NUM_CPU_DEVICES"] = "2"


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@pytest.fixture(scope="session", params=["cpu", "gpu"] if has_gpu() else ["cpu"])
def program(request):
    """Compiles a script once for each device."""
    return functools.cache(functools.partial(pipec.compile, device=request.param))


@pytest.fixture(scope="session")
def gpu_program():
    if not has_gpu():
        pytest.skip("there is no GPU")
    return functools.cache(functools.partial(pipec.compile, device="gpu"))


@pytest.fixture(scope="session")
def echo(program):
    """Sends a value through a script that takes and gives a type."""
    return lambda type_, value: program(f"input x: {type_}; output y = x")(x=value)["y"]
