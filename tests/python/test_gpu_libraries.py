"""CuPy, PyTorch and JAX with data on the GPU, where they and one are found."""

import concurrent.futures
import gc
import types

import numpy as np
import pipec
import pytest

DOUBLE = "input xs: [f32]; output ys = xs * 2; output total = sum(xs)"
ADD = "input a: [f32]; input b: [f32]; output c = a + b"
#: Long enough that a run which did not wait would be over first.
DELAY_CYCLES = 100_000_000


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.kind, self.array, self.stream = cupy.ndarray, cupy.asarray, lambda: cupy.cuda.Stream(non_blocking=True)
        self.bytes_in_use = cupy.get_default_memory_pool().used_bytes
        spin = "long long start = clock64(); while (clock64() - start < cycles) {} y = 0"
        self.spin = cupy.ElementwiseKernel("int64 cycles", "int8 y", spin)

    def delay(self):
        self.spin(DELAY_CYCLES, self.module.empty(1, np.int8))


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        if not torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
        self.kind, self.array = torch.Tensor, lambda values: torch.as_tensor(values, device="cuda")
        self.stream, self.bytes_in_use = lambda: torch.cuda.stream(torch.cuda.Stream()), torch.cuda.memory_allocated

    def delay(self):
        self.module.cuda._sleep(DELAY_CYCLES)


@pytest.fixture(params=[CuPy, Torch])
def library(request, gpu_program):
    return request.param()


def late_ones(library):
    """Zeros, until the current stream gets to the end of its queue."""
    xs = library.array(np.zeros(1000, np.float32))
    xs += 0  # Loading a kernel would wait for the device.
    library.delay()
    xs += 1
    return xs


@pytest.mark.parametrize("_round", range(2))
def test_the_current_stream_is_honoured(library, gpu_program, _round):
    f = gpu_program(DOUBLE)
    with library.stream():
        f(xs=late_ones(library))
        result = f(xs=late_ones(library))
        assert (type(result["ys"]), result["total"], result["ys"].tolist()) == (library.kind, 1000, [2] * 1000)


def test_two_libraries_on_two_streams(gpu_program):
    f, cupy, torch = gpu_program(ADD), CuPy(), Torch()
    for first, second in ((cupy, torch), (torch, cupy)):
        with first.stream(), second.stream():
            a = first.array(np.ones(1000, np.float32))
            f(a=a, b=a)
            c = f(a=a, b=late_ones(second))["c"]
            assert (type(c), c.tolist()) == (first.kind, [2] * 1000)


def test_a_gpu_array_decides_the_kind_of_results(library, gpu_program):
    c = gpu_program(ADD)(a=np.ones(2, np.float32), b=library.array(np.ones(2, np.float32)))["c"]
    assert (type(c), c.tolist()) == (library.kind, [2, 2])


def test_memory_is_the_librarys_own_and_inputs_are_not_copied(library, gpu_program):
    xs = library.array(np.ones(1 << 22, np.float32))
    f = gpu_program.__wrapped__("input xs: [f32]; output ys = sort(xs * 2)")
    gc.collect()
    before = library.bytes_in_use()
    ys = f(xs=xs[::2])["ys"]
    assert 8 << 20 <= library.bytes_in_use() - before < 10 << 20
    f(xs=xs * 5)
    del f
    assert float(ys.min()) == float(ys.max()) == 2
    del ys
    assert library.bytes_in_use() == before


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_every_shape_of_result(library, gpu_program, count):
    script = """input rows: [[i32]]
        output same = rows
        output odd = rows |> flatten |> filter(x => x % 2 == 1) |> map(x => {x: x, big: x > 5, half: f16(x)})
        output counts = bincount(flatten(rows) % 3, 3)
        output names = rows |> map(row => "a")"""
    matrix = np.arange(2 * count, dtype=np.int32).reshape(2, count).T
    for _ in range(2):
        result = gpu_program(script)(rows=library.array(matrix.T.copy()).T)
        odd = [x for x in matrix.flatten().tolist() if x % 2]
        assert (type(result["same"].values), result["same"].tolist()) == (library.kind, matrix.tolist())
        assert [column.tolist() for column in result["odd"].values()] == [odd, [x > 5 for x in odd], odd]
        assert result["counts"].tolist() == np.bincount(matrix.flatten() % 3, minlength=3).tolist()
        assert result["names"] == ["a"] * count


def test_threads_on_their_own_streams(library, gpu_program):
    f = gpu_program(DOUBLE)

    def work(k):
        with library.stream():
            xs = library.array(np.full(10_000, k, np.float32))
            return all(float(f(xs=xs)["ys"].sum()) == 20_000 * k for _ in range(50))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def test_faults(library, gpu_program):
    xs = library.array(np.ones(2, np.float32))
    with pytest.raises(pipec.InputError, match="is on a GPU, and the program was compiled for the cpu"):
        pipec.compile(DOUBLE, device="cpu")(xs=xs)
    f = gpu_program("input xs: [f32]; input n: i64; output ys = range(n) |> map(i => xs[i])")
    with pytest.raises(pipec.RunError):
        f(xs=xs, n=3)
    with pytest.raises(Exception, match=r"(?i)out of memory"):
        f(xs=xs, n=2**40)
    assert f(xs=xs, n=2)["ys"].tolist() == [1, 1]


def test_asking_for_a_library(library, gpu_program):
    f = gpu_program(DOUBLE)
    ys = f.run({"xs": [1, 2]}, arrays=library.module.__name__)["ys"]
    back = f.run({"xs": ys}, arrays="numpy")["ys"]
    assert (type(ys), "cuda" in str(ys.device).lower(), type(back), back.tolist()) == (
        library.kind,
        True,
        np.ndarray,
        [4, 8],
    )


def test_bf16_and_negative_strides(gpu_program):
    cupy, torch = CuPy().module, Torch().module
    ys = gpu_program("input xs: [bf16]; output ys = xs + xs")(xs=torch.ones(3, dtype=torch.bfloat16, device="cuda"))[
        "ys"
    ]
    assert (ys.dtype, ys.tolist()) == (torch.bfloat16, [2, 2, 2])
    assert gpu_program(DOUBLE)(xs=cupy.arange(5, dtype=np.float32)[::-2])["ys"].tolist() == [8, 4, 0]


def test_an_interface_on_the_instance(gpu_program):
    xs = CuPy().module.ones(3, np.float32)
    producer = types.SimpleNamespace(__cuda_array_interface__=xs.__cuda_array_interface__)
    assert gpu_program(DOUBLE).run({"xs": producer}, arrays="cupy")["ys"].tolist() == [2, 2, 2]


@pytest.mark.parametrize("protocol", [["__cuda_array_interface__"], ["__dlpack__", "__dlpack_device__"]])
def test_any_producer_and_any_consumer(gpu_program, protocol):
    f, cupy, torch = gpu_program(DOUBLE), CuPy(), Torch()
    producer = type("Producer", (), {name: property(lambda _, name=name: getattr(xs, name)) for name in protocol})()
    with cupy.stream():
        for _ in range(2):
            xs = late_ones(cupy)
            ys = f(xs=producer)["ys"]
    views = [cupy.module.asarray(ys), cupy.module.from_dlpack(ys), torch.module.from_dlpack(ys)]
    del ys
    f.run({"xs": [7] * 1000}, arrays="dlpack")
    assert [view.tolist() for view in views] == [[2] * 1000] * 3
    assert views[0].data.ptr == views[1].data.ptr == views[2].data_ptr()


@pytest.mark.parametrize("take", ["asarray", "from_dlpack"])
def test_a_dropped_result_lasts_while_another_stream_reads_it(gpu_program, take):
    f, cupy = gpu_program(DOUBLE), CuPy()
    with cupy.stream():
        # The first round loads the kernels, which waits.
        for _ in range(2):
            ys = getattr(cupy.module, take)(f.run({"xs": [1] * 1000}, arrays="dlpack")["ys"])
            cupy.delay()
            later = ys + 1
            del ys
            f.run({"xs": [7] * 1000}, arrays="dlpack")
            assert later.tolist() == [3] * 1000


def test_jax(gpu_program):
    jax = pytest.importorskip("jax")
    f = gpu_program("input xs: [f32]; output ys = xs * 2; output at = positions(xs, x => x > 0) << 40")
    # JAX works on streams of its own, and returns long before this is done.
    slow = jax.jit(lambda m: jax.lax.fori_loop(0, 50, lambda _, m: m @ m, m).diagonal())
    eye = jax.numpy.eye(4096)
    with jax.enable_x64(True):
        results = [f(xs=slow(eye) * k) for k in (0, 1, 2, 3)]
    assert [set(result["ys"].tolist()) for result in results] == [{0}, {2}, {4}, {6}]
    assert (results[0]["at"].tolist(), results[1]["at"].tolist()[-1]) == ([], 4095 << 40)
    assert isinstance(results[0]["ys"], jax.Array)
    assert results[0]["ys"].devices() == eye.devices()
