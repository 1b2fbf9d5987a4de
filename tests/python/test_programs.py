"""Compiling, loading, pickling and calling, and the command."""

import concurrent.futures
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pipec
import pytest

PICK = "input xs: [i64]\ninput i: i64\noutput y = cumsum(xs)[i]"
BOX = Path(__file__).parents[2] / "examples" / "bounding_box.pipe"


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=120, **options)


def test_the_bounding_box():
    box = pipec.load(BOX, device="cpu")
    assert (box.device, box.inputs["verts"], box.outputs["lo"]) == ("cpu", "[f32]", "(f32, f32, f32)")
    assert box(verts=np.array([1, 5, 3, 0, 4, 2, 6, 0], np.float32)) == {"lo": (1, 2, 3), "hi": (4, 5, 6)}


def test_debug_logs_launches_and_shows_a_counter_example(capfd):
    total = pipec.compile("input xs: [i64]; output s = reduce(xs, (a, b) => a - b)", device="cpu", debug=True)
    with pytest.raises(pipec.RunError, match=r"(?s)not associative.*op\(a, op\(b, c\)\) = 2"):
        total(xs=[1, 2, 3])
    assert total(xs=[5, 3]) == {"s": 2}
    assert "launch 1: kernel" in capfd.readouterr().err


def test_errors_carry_the_diagnostic(program):
    with pytest.raises(pipec.CompileError, match=r"(?s)job.pipe:2:12: error: .*nope.*\^"):
        pipec.compile("\noutput y = nope", path="job.pipe")
    with pytest.raises(pipec.RunError, match=r"(?s)<source>:3:.*7.*cumsum") as caught:
        program(PICK)(xs=[1, 2], i=7)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert program(PICK)(xs=[1, 2], i=1) == {"y": 3}
    with pytest.raises(pipec.OutOfMemoryError):
        program("input n: i64; output ys = range(n)")(n=2**50)


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("(" * 2000 + "1" + ")" * 2000, "1024 brackets"),
        ("(f => f(f))(f => f(f))", "10000 levels"),
        ("2 ** 2 ** 60", "4096 bits"),
        ("fn f(x) = x + 3 ** 2000 % 7\n" + "fn f(x) = f(f(x))\n" * 60 + "f(1)", r"limit of \d+ steps"),
    ],
    ids=["brackets", "depth", "literal", "steps"],
)
def test_a_script_past_a_limit_is_refused_and_the_next_compiles(source, limit):
    with pytest.raises(pipec.CompileError, match=rf"big.pipe:\d+:\d+: error: .*{limit}"):
        pipec.compile(source, path="big.pipe", device="cpu")
    assert pipec.compile("output y = sum(range(4))", device="cpu")() == {"y": 6}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"device": "tpu"}, "tpu"), ({"tune": {"nope": 1}}, "no tuning `nope`"), ({"device": "cpu --no-fuse"}, "space")],
)
def test_wrong_options(options, message):
    with pytest.raises(pipec.InputError, match=message):
        pipec.compile("1", **options)


def test_options_reach_the_compiler():
    assert pipec.compile(PICK, device="sim", fuse=False, seed=3)(xs=range(5000), i=4999) == {"y": 12497500}
    chain = "input xs: [f32]; output y = xs |> filter(x => x > 0) |> map(x => x * x + 1) |> sum"
    assert pipec.emit(chain, "fused").count("pass") < pipec.emit(chain, "fused", fuse=False).count("pass")
    assert ".target sm_80" in (ptx := pipec.emit(chain, arch="sm_80", fast_math=True))
    assert "fma" in ptx


def test_files(tmp_path):
    (tmp_path / "two.pipe").write_text("let two = 2")
    (tmp_path / "main.pipe").write_text('import "two.pipe"\noutput y = two')
    (tmp_path / "bad.ptx").write_text("nonsense")
    assert pipec.load(tmp_path / "main.pipe", device="cpu")() == {"y": 2}
    for name in ("absent.pipe", "bad.ptx"):
        with pytest.raises(pipec.FileError):
            pipec.load(tmp_path / name)


def test_a_compiled_file(gpu_program, tmp_path):
    (tmp_path / "pick.ptx").write_text(pipec.emit(PICK, arch="sm_75"))
    assert pickle.loads(pickle.dumps(pipec.load(tmp_path / "pick.ptx")))(xs=[1, 2], i=1) == {"y": 3}


def test_no_gpu():
    script = "import pipec; print(pipec.compile('1').device); pipec.compile('1', device='gpu')"
    done = python("-c", script, env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"})
    assert (done.stdout, "DeviceError" in done.stderr, "NVIDIA driver" in done.stderr) == ("cpu\n", True, True)


def test_a_pickle_compiles_once_in_each_process(program):
    script = """
import pickle, sys
data = bytes.fromhex(sys.argv[1])
f = pickle.loads(data)
print(f is pickle.loads(data), f(xs=[1, 2], i=1))"""
    assert python("-c", script, pickle.dumps(program(PICK)).hex()).stdout == "True {'y': 3}\n"


def test_the_cache_keeps_ptx_for_one_architecture_and_libdevice(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("PIPEC_CACHE_SIZE")

    def entries_after(**options):
        return pipec.emit(PICK, **options), {path.stat().st_ino for path in tmp_path.glob("pipec/*/*")}

    ptx, first = entries_after()
    assert entries_after() == entries_after(cache=False) == (ptx, first)
    assert (len(first), len(entries_after(arch="sm_80")[1])) == (1, 2)
    monkeypatch.setenv("PIPEC_LIBDEVICE", __file__)
    assert len(entries_after()[1]) == 3


def test_threads_share_a_program(program):
    f = program("input xs: [i64]; output ys = cumsum(xs)")

    def work(k):
        xs = np.full(20_000 + k, k)
        return all(np.array_equal(f(xs=xs)["ys"], xs.cumsum()) for _ in range(30))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def ticks_during(work):
    """With so long a switch interval, the other thread runs only if this one lets go of the GIL."""
    ticks, done, interval = [], threading.Event(), sys.getswitchinterval()

    def tick():
        while not done.wait(0.001):
            ticks.append(1)

    sys.setswitchinterval(100)
    thread = threading.Thread(target=tick)
    thread.start()
    ticks.clear()
    work()
    count = len(ticks)
    done.set()
    thread.join()
    sys.setswitchinterval(interval)
    return count


def test_the_gil_is_released():
    source = "input n: i64; output y = range(n) |> fold(u64(0), (state, i) => hash(state))"
    f = pipec.compile(source, device="cpu")
    f(n=1)
    assert ticks_during(lambda: pipec.compile(PICK, device="cpu")) > 2
    assert ticks_during(lambda: f(n=30_000_000)) > 2


def test_exit_while_a_daemon_thread_runs():
    script = """
import pipec, sys, threading, time
f = pipec.compile("input n: i64; output y = range(n) |> map(hash) |> sum", device="cpu")
def work():
    while True:
        f(n=100_000)
threading.Thread(target=work, daemon=True).start()
time.sleep(0.05)
# Holds on to the GIL until the exit, so that the thread is waiting for it by then.
sys.setswitchinterval(0.2)
sum(range(1_000_000))"""
    done = python("-c", script)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_command():
    assert python("-m", "pipec", "--version").stdout == f"pipec {pipec.__version__}\n"
    done = python("-X", "importtime", "-m", "pipec", "repl", "--device", "cpu", input="6 * 7\n")
    assert ("42" in done.stdout, "numpy" in done.stderr) == (True, False)
    assert python("-m", "pipec", "eval", "nope").returncode == 1
