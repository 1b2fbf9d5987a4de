"""What Python shares with the command: a memory limit, statistics and explanations."""

import pickle
import subprocess
import sys

import numpy as np
import pipec
import pytest

XS = np.arange(1_000_003, dtype=np.int64)
RUNNING = """
    input xs: [i64]
    input table: [i64] = [1, 2]
    output sums = xs |> filter(x => x % 3 != 0) |> cumsum
    output total = xs |> map(x => x * table[x % len(table)]) |> sum
"""


def streamed(program, inputs, limit="1M", **options):
    stats = {}
    result = program.run(inputs, memory_limit=limit, stats=stats, **options)
    assert stats["chunks"] > 3
    return result


@pytest.mark.parametrize("xs", [XS, XS[::-2], np.broadcast_to(np.int64(4), XS.shape)])
def test_a_run_over_the_limit_streams(program, xs):
    result = streamed(program(RUNNING), {"xs": xs, "table": [5, 7, 11]})
    np.testing.assert_array_equal(result["sums"], np.cumsum(xs[xs % 3 != 0]))
    assert result["total"] == np.sum(xs * np.array([5, 7, 11])[xs % 3])


def test_statistics_are_those_of_each_run(program):
    f, stats = program(RUNNING), {}
    first = streamed(f, {"xs": XS}, limit=1 << 20)
    second = f.run({"xs": XS}, memory_limit="1G", stats=stats)
    np.testing.assert_array_equal(first["sums"], second["sums"])
    assert stats.keys() == {"device", "launches", "host_syncs", "temp_bytes", "run_ms", "chunks"}
    assert (stats["device"], stats["launches"], stats["host_syncs"], stats["chunks"]) == (f.device, 2, 1, 0)
    assert stats["run_ms"] > 0


def test_a_limit_stays_with_its_program_and_its_pickle(program):
    stats = {}
    pickle.loads(pickle.dumps(program(RUNNING, memory_limit="2M"))).run({"xs": XS}, stats=stats)
    assert stats["chunks"] > 3
    with pytest.raises(pipec.OutOfMemoryError, match=r"(?s)`sort`.*chunks of `xs`.*the memory limit allows 2.0 MiB"):
        program("input xs: [i64]; output ys = sort(xs)", memory_limit="2M")(xs=XS)


def test_rows_and_text_are_joined(program):
    f = program(
        "input rows: [[i64]]; output twice = map(rows, r => r * 2); output none = filter(rows, r => len(r) > 9)"
    )
    offsets = np.arange(5, len(XS), 7, dtype=np.int32)
    result = streamed(f, {"rows": pipec.Rows(XS, offsets)})
    np.testing.assert_array_equal(result["twice"].offsets, offsets - 5)
    np.testing.assert_array_equal(result["twice"].values, 2 * XS[5 : offsets[-1]])
    assert result["none"].tolist() == []
    offsets[100_000] = 3
    with pytest.raises(pipec.InputError, match="malformed rows: offset 100000 is 3"):
        streamed(f, {"rows": pipec.Rows(XS, offsets)})

    words = [str(i) for i in range(200_000)]
    long = program("input words: [str]; output long = filter(words, w => len(w) > 2)")
    assert streamed(long, {"words": words})["long"] == words[100:]


def test_a_streamed_run_prints_and_fails_as_a_whole_one(program, capsys):
    f = program('input xs: [i64]; input k: i64; "start"; max(xs); output total = sum(xs // k)')
    with pytest.raises(pipec.RunError, match="division by zero"):
        streamed(f, {"xs": XS, "k": 0})
    assert streamed(f, {"xs": XS, "k": 1})["total"] == XS.sum()
    assert capsys.readouterr().out == f"start\n{XS[-1]}\n"


def test_an_array_that_was_not_foreseen_is_held_to_the_limit(program):
    with pytest.raises(pipec.OutOfMemoryError, match=r"an array of 7.6 MiB, more than the memory limit allows"):
        program("input xs: [i64]; output ys = range(xs[xs[1]])").run({"xs": [1_000_000, 0]}, memory_limit="1M")


@pytest.mark.parametrize("limit", [0, -1, "", "64X", True, [1]])
def test_a_wrong_limit_is_refused(program, limit):
    with pytest.raises(pipec.InputError, match="memory_limit: expected a size"):
        program(RUNNING).run({"xs": XS}, memory_limit=limit)


def test_arrays_on_a_gpu_stream_and_come_back_there(gpu_program):
    cupy = pytest.importorskip("cupy")
    sums = streamed(gpu_program(RUNNING), {"xs": cupy.asarray(XS)})["sums"]
    np.testing.assert_array_equal(sums.get(), np.cumsum(XS[XS % 3 != 0]))


def test_an_explanation_is_that_of_the_command(tmp_path):
    script = tmp_path / "running.pipe"
    script.write_text(RUNNING)
    f = pipec.load(script, device="cpu", fuse=False)
    for dot in False, True:
        command = [sys.executable, "-m", "pipec", "explain", script, "--no-fuse", *["--dot"] * dot]
        assert f.explain(dot=dot) == subprocess.check_output(command, text=True)
    assert "step 2" in f.explain()
