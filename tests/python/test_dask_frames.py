"""The rows of Dask's dataframes stay together, whatever its optimizer does with them."""

import numpy as np
import pipec
import pytest

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

pytestmark = pytest.mark.filterwarnings("ignore:Computing mixed collections")

N = 1200
TABLE = pd.DataFrame({"k": np.arange(N) % 13, "a": np.arange(N), "b": np.arange(N), "other": 0.5})
PAIR = """input a: [i64]; input b: [i64]
    output sums = a + b; output running = cumsum(a); output apart = count(a != b)
    output kept = zip(a, b) |> filter((x, _) => x % 3 == 0)"""
ONE = "input t: [{a: i64, b: i64}]; input tens: [i64]; output c = t.a + tens[t.b % 3]"
SHAPES = {
    "read": lambda d: d,
    "sorted": lambda d: d.sort_values("k"),
    "shuffled": lambda d: d.shuffle("k"),
    "indexed": lambda d: d.set_index("k"),
    "filtered": lambda d: d[d.k > 4],
    "joined": lambda d: d.merge(
        dd.from_pandas(TABLE[["k"]][:13], npartitions=3), on="k", broadcast=False, shuffle_method="disk"
    ),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each has an index from 0, and Dask reads several as one partition if it needs few of their columns."""
    folder = tmp_path_factory.mktemp("parquet")
    for i in range(6):
        TABLE[200 * i : 200 * (i + 1)].to_parquet(folder / f"{i}.parquet", index=False)
    return folder


@pytest.fixture(params=SHAPES)
def frame(request, files):
    return SHAPES[request.param](dd.read_parquet(files))


@pytest.fixture(params=["sync", "threads"], autouse=True)
def scheduler(request):
    with dask.config.set(scheduler=request.param, num_workers=4):
        yield


def test_columns_stay_paired(program, frame):
    result = pipec.dask.run(program(PAIR), a=frame.a, b=frame.b)
    assert result["apart"].compute() == 0
    first, second = result["kept"]
    differences = (first - second).compute()
    assert (len(differences), differences.any()) == ((frame.a % 3 == 0).sum().compute(), False)


def test_results_land_on_their_rows(program, frame):
    result = pipec.dask.run(program(PAIR), a=frame.a, b=frame.b * 2)
    both = frame.assign(sums=result["sums"], running=result["running"])
    found = both.compute()
    assert len(found) == len(frame)
    assert (found.sums.tolist(), found.running.tolist()) == ((found.a * 3).tolist(), found.a.cumsum().tolist())
    some = (both[["b", "sums"]], both[both.b > 99], both.partitions[-1], both.partitions[1:3].partitions[1])
    for part in (*(frame.compute() for frame in some), both.head(50)):
        assert len(part) > 0
        assert part.sums.tolist() == (part.b * 3).tolist()
    assert frame[result["sums"] == 3 * 998].a.compute().tolist() == [998]


def test_a_table_from_another_frame_leaves_the_rows_alone(program, frame):
    tens = dd.from_pandas(pd.Series([0, 10, 20]), npartitions=1)
    frame["c"] = pipec.dask.run(program(ONE), t=frame, tens=tens)["c"]
    frame["d"] = pipec.dask.run(program(ONE), t={"a": frame.c, "b": frame.b}, tens=[0, 10, 20])["c"]
    found = frame.compute()
    assert found.d.tolist() == (found.a + found.b % 3 * 20).tolist()


def test_a_filter_of_the_frame_does_not_reach_a_scan(program):
    frame = dd.from_pandas(TABLE, npartitions=4)
    frame["running"] = pipec.dask.run(program(PAIR), a=frame.a, b=frame.b)["running"]
    assert frame[frame.k == 5].running.compute().tolist() == TABLE.a.cumsum()[TABLE.k == 5].tolist()


def test_the_tail_of_a_sorted_frame(program, files):
    frame = dd.read_parquet(files).set_index("k")
    tail = frame.assign(c=pipec.dask.run(program(ONE), t=frame, tens=[0, 0, 0])["c"]).tail(50)
    assert (len(tail), tail.c.tolist()) == (50, tail.a.tolist())
    frame = dd.read_parquet(files).sort_values("a", ascending=False)
    frame["running"] = pipec.dask.run(program(PAIR), a=frame.a, b=frame.b)["running"]
    assert frame.tail(3).running.tolist() == TABLE.a[::-1].cumsum()[-3:].tolist()
    frame = dd.read_parquet(files).sort_values("k")
    with pytest.raises(pipec.InputError, match="no fixed order"):
        pipec.dask.run(program(PAIR), a=frame.a, b=frame.b)["running"].tail(50)


def test_some_partitions(program, files):
    frame = dd.read_parquet(files)
    result = pipec.dask.run(program(PAIR), a=frame.a, b=frame.b)
    assert result["running"].partitions[3:5].compute().tolist() == TABLE.a.cumsum()[600:1000].tolist()
    assert result["kept"][0].partitions[5].compute().tolist() == list(range(1002, N, 3))
    frame["c"] = pipec.dask.run(program(ONE), t=frame, tens=[0, 0, 0])["c"]
    assert frame[["c"]].partitions[[4, 1]].compute().c.tolist() == [*range(800, 1000), *range(200, 400)]


def test_inputs_that_are_cut_differently_give_the_index_of_the_first(program):
    table = TABLE.set_axis(np.arange(N) * 7)
    frame = dd.from_pandas(table, npartitions=4)
    for b in (dd.from_pandas(TABLE.b, npartitions=7), frame.b.to_dask_array(lengths=True).rechunk(500)):
        found = frame.assign(c=pipec.dask.run(program(PAIR), a=frame.a, b=b)["sums"]).compute()
        assert found.c.sort_index().equals(table.a * 2)
    f = program("input a: [i64]; input b: [i64]; output twice = a * 2; output total = sum(b)")
    twice = pipec.dask.run(f, a=frame.a, b=frame[frame.k > 4].b)["twice"]
    assert twice.compute().equals(table.a * 2)


def test_partitions_that_only_seem_to_match_are_refused(program):
    frame = dd.from_pandas(TABLE, npartitions=2)
    a, b = (frame.a.map_partitions(lambda part, gap=gap: part[part != gap]) for gap in (600, 0))
    with pytest.raises(pipec.InputError, match="partitions have different rows"):
        pipec.dask.run(program(PAIR), a=a, b=b)["sums"].compute()


@pytest.mark.parametrize("shape", ["read", "sorted", "filtered"])
def test_each_chunk_runs_once_for_all_outputs(program, files, shape, monkeypatch):
    frame = SHAPES[shape](dd.read_parquet(files))
    runs, run = [], pipec.Program.run
    monkeypatch.setattr(pipec.Program, "run", lambda f, inputs, **how: runs.append(inputs) or run(f, inputs, **how))
    (found,) = dask.compute(pipec.dask.run(program(PAIR), a=frame.a, b=frame.b))
    assert sum(len(inputs.get("a", ())) for inputs in runs) == len(found["sums"]) > 0


def test_what_a_call_refuses_is_refused(program):
    f = program("input t: [{a: f64}]; output n = sum(t.a)")
    with pytest.raises(pipec.InputError, match="2 fields called `a`"):
        pipec.dask.run(f, t=dd.from_pandas(TABLE[["other", "other"]].set_axis(["a", "a"], axis=1), npartitions=2))
    gaps = dd.from_pandas(pd.Series([None, 2**53 + 1], dtype="Int64"), npartitions=1)
    with pytest.raises(pipec.InputError, match="row 0: expected `i64`, found a missing value"):
        pipec.dask.run(program(PAIR), a=gaps, b=gaps)["apart"].compute()
    with pytest.raises(pipec.InputError, match=r"use `pipec\.dask\.run`"):
        program(PAIR)(a=gaps, b=gaps)


def test_a_stream_beside_a_frame_is_read_once(program):
    f = program("input a: [i64]; input t: [{n: i64}]; output total = sum(a * len(t))")
    stream = pa.table({"n": [1, 2]}).to_reader()
    assert pipec.dask.run(f, a=dd.from_pandas(TABLE.a, npartitions=3), t=stream)["total"].compute() == 2 * TABLE.a.sum()
