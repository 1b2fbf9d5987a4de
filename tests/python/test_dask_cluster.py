"""`pipec.dask` on a cluster of processes on this machine."""

import importlib
import itertools
import os
import signal
import statistics
import time

import numpy as np
import pipec
import pytest
from conftest import has_gpu

da = pytest.importorskip("dask.array")
dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

SCRIPT = """input xs: [i64]; input table: [i64]
    output ys = table[xs]
    output totals = (reduce(zip(xs | 1, xs), ((a, b), (c, d)) => (a * c, b * c + d)), bincount(xs, 9))
    output roots = sum(sqrt(f32(xs)))"""
XS = np.random.default_rng(9).integers(0, 9, 2000)
TABLE = np.arange(9) ** 2
#: Only a failing test waits so long.
PATIENCE = 300


@pytest.fixture(scope="module")
def client():
    # On a loaded machine a pause is no sign of death.
    patient = {"distributed.scheduler.worker-ttl": None, "distributed.comm.timeouts.tcp": PATIENCE}
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(patient),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **options) as cluster,
        distributed.Client(cluster, timeout=PATIENCE) as client,
    ):
        client.wait_for_workers(2, timeout=PATIENCE)
        yield client


@pytest.fixture(scope="module")
def f():
    return pipec.compile(SCRIPT)


@pytest.fixture(params=["numpy", "cupy"] if has_gpu() else ["numpy"])
def library(request):
    return pytest.importorskip(request.param).__name__


def on_workers(xs, library):
    """The client is told that the chunks are NumPy's, as one with no GPU would be."""
    return xs.map_blocks(lambda block: importlib.import_module(library).asarray(block), meta=XS[:0])


def assert_right(found, f, library):
    expected = f(xs=XS, table=TABLE)
    assert {type(array).__module__ for array in (found["ys"], found["totals"][1])} == {library}
    assert found["ys"].tolist() == expected["ys"].tolist()
    assert (found["totals"][0], found["totals"][1].tolist()) == (expected["totals"][0], expected["totals"][1].tolist())
    assert found["roots"] == pytest.approx(expected["roots"], rel=1e-5)


def test_each_worker_compiles_once(client, f, library, monkeypatch):
    def count_compiles():
        native = importlib.import_module("pipec._native")
        if not hasattr(native, "compiled"):
            native.compiled, compile_ = [], native.compile
            native.compile = lambda *arguments: native.compiled.append(arguments[2]) or compile_(*arguments)
        return native.compiled

    client.run(count_compiles)
    with monkeypatch.context() as patch:
        # The scheduler is in this process too.
        patch.delattr(pipec._native, "compile")
        for chunks in (300, 70):
            result = pipec.dask.run(f, xs=on_workers(da.from_array(XS, chunks), library), table=TABLE)
            (found,) = dask.compute(result)
            assert_right(found, f, library)
    compiled = client.run(count_compiles).values()
    assert all(len(set(options)) == len(options) for options in compiled)
    assert len(set().union(*compiled)) == 3
    assert result["roots"].compute(scheduler="sync") == found["roots"]


def test_an_error_reaches_the_caller(client, f, library):
    xs = da.from_array(np.where(np.arange(len(XS)) == 1234, 9, XS), 300)
    with pytest.raises(pipec.RunError, match=r"(?s)<source>:2:.*index 9 is outside an array of length 9.*table\[xs\]"):
        pipec.dask.run(f, xs=on_workers(xs, library), table=client.scatter(TABLE))["ys"].compute()


def test_a_result_is_assigned_to_a_shuffled_frame(client):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    f = pipec.compile("input a: [i64]; input b: [i64]; input k: i64; output c = cumsum(a) - b * k", device="cpu")
    rows = np.arange(900)
    frame = dd.from_pandas(pd.DataFrame({"key": rows % 7, "a": rows, "b": -rows}), npartitions=4).set_index("key")
    found = frame.assign(c=pipec.dask.run(f, a=frame.a, b=frame.b, k=client.scatter(2))["c"]).compute()
    assert (len(found), found.c.tolist()) == (900, (found.a.cumsum() + 2 * found.a).tolist())


def test_a_worker_is_killed_during_the_run(client, f, library, tmp_path):
    def load(start):
        with open(tmp_path / "loads", "a") as log:
            print(start, file=log)
        deadline = time.monotonic() + PATIENCE
        while start == 1900 and not (tmp_path / "killed").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return xs[start : start + 100]

    xs = XS
    client.wait_for_workers(2, timeout=PATIENCE)
    processes = client.run(os.getpid)
    blocks = [da.from_delayed(dask.delayed(load)(start), (100,), meta=XS[:0]) for start in range(0, len(XS), 100)]
    (result,) = dask.persist(pipec.dask.run(f, xs=on_workers(da.concatenate(blocks), library), table=TABLE))

    # No other worker has a copy of a finished block, and the last chunk holds up the end of the run.
    done = list(itertools.islice(distributed.as_completed(distributed.futures_of(result["ys"])), len(blocks) // 2))
    holder = statistics.mode(holder for (holder,) in client.who_has(done).values())
    assert not any(future.done() for future in distributed.futures_of(result["roots"]))
    os.kill(processes[holder], signal.SIGKILL)
    (tmp_path / "killed").touch()

    distributed.wait(result["roots"], timeout=PATIENCE)
    assert_right(dask.compute(result)[0], f, library)
    assert len((tmp_path / "loads").read_text().split()) > len(blocks)
