"""Ctrl-C and `fork` beside a run. Each case has a process of its own, which a hang cannot outlast."""

import os
import subprocess
import sys
import textwrap

import pytest
from conftest import has_gpu

PRELUDE = """
import os, signal, threading, time
import numpy as np, pipec

signal.signal(signal.SIGINT, signal.default_int_handler)

def press_ctrl_c_soon():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(30)
        os._exit(0 if work() else 1)
    return os.waitpid(child, 0)[1]
"""
HUGE = 10**15
COLLATZ = "var x = n; while x != 1 { x = if x % 2 == 0 { x // 2 } else { 3 * x + 1 } }; output o = x"
HOST_LOOP = "var x = n; while x != 1 { x = max(range(x % 7 + 2) |> map(i => min(i, x // 2))) }; output o = x"
# Each with an input that it never finishes, and its output for 6.
ENDLESS = {
    "loop": (COLLATZ, 0, 1),
    "host loop": (HOST_LOOP, 0, 1),
    "reduction": ("output o = range(n) |> count(i => hash(i) != 0 or i == 0)", HUGE, 6),
    "scan": ("output o = range(n) |> map(i => i % 3) |> scan(+) |> max", 10**11, 6),
    "fold": ("output o = range(n) |> fold(0, (a, i) => a // 2 + i)", HUGE, 8),
    "rows": ("output o = range(3) |> map(r => range(n + r) |> map(i => i % 3) |> sum) |> sum", HUGE, 19),
    "nested": (
        """fn inner(b) = range(n) |> fold(b, (c, k) => c // 2 + k)
        output o = range(n) |> fold(0, (a, i) => range(n) |> fold(a, (b, j) => inner(b)))""",
        60_000,
        8,
    ),
}


def run(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=60,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def interrupt_twice(case, device):
    script, endless, expected = ENDLESS[case]
    shown = run(f"""
        f = pipec.compile({"input n: i64; " + script!r}, device={device!r})
        for _ in range(2):
            try:
                press_ctrl_c_soon()
                f(n={endless})
            except KeyboardInterrupt:
                print(f(n=6)["o"])
    """)
    assert shown == f"{expected}\n" * 2


@pytest.mark.parametrize("case", ENDLESS)
def test_ctrl_c_ends_a_call(case):
    interrupt_twice(case, "cpu")


@pytest.mark.parametrize("case", ["loop", "host loop", "reduction", "fold", "rows"])
def test_ctrl_c_ends_a_simulated_call(case):
    interrupt_twice(case, "sim")


@pytest.mark.skipif(not has_gpu(), reason="there is no GPU")
def test_ctrl_c_ends_a_host_loop_on_the_gpu():
    interrupt_twice("host loop", "gpu")


def test_a_handler_that_raises_nothing_loses_nothing():
    shown = run("""
        f = pipec.compile('input n: i64; "before"; "signal"; output o = sum(range(n) % 3)', device="cpu")
        signal.signal(signal.SIGINT, lambda *_: print("handled"))
        pipec._outputs.print = lambda text: (print(text), text == "signal" and os.kill(os.getpid(), signal.SIGINT))
        print(f(n=3_000_000)["o"])
    """)
    assert shown == "before\nsignal\nhandled\n3000000\n"


def test_an_update_in_place_is_made_once_in_spite_of_a_signal():
    shown = run("""
        f = pipec.compile('input xs: [i64]; output ys = xs + 1; "signal"; output o = sum(reverse(ys))', device="cpu")
        signal.signal(signal.SIGINT, lambda *_: None)
        pipec._outputs.print = lambda text: os.kill(os.getpid(), signal.SIGINT)
        xs, stats = np.zeros(100_000, np.int64), {}
        print(f.run({"xs": xs}, out={"ys": xs}, stats=stats)["o"], xs.max(), stats["temp_bytes"] < len(xs))
    """)
    assert shown == "100000 1 True\n"


def test_ctrl_c_leaves_the_calls_of_other_threads_alone():
    shown = run(f"""
        f = pipec.compile("input n: i64; {COLLATZ}", device="cpu")
        g = pipec.compile("input xs: [f64]; output s = sum(xs)", device="cpu")
        sums, is_over = set(), threading.Event()
        def work():
            while not is_over.is_set():
                sums.add(g(xs=np.ones(100_000))["s"])
        (other := threading.Thread(target=work)).start()
        try:
            press_ctrl_c_soon()
            f(n=0)
        except KeyboardInterrupt:
            is_over.set()
            other.join()
            print(sums)
    """)
    assert shown == "{100000.0}\n"


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_a_child_forked_beside_an_endless_run_has_all_its_threads(device):
    shown = run(
        f"""
        f = pipec.compile("input n: i64; output o = range(n) |> count(i => hash(i) != 0 or i == 0)", device={device!r})
        threading.Thread(target=lambda: f(n={HUGE}), daemon=True).start()
        time.sleep(0.3)
        def work():
            n = 1_000_000
            while f(n=n)["o"] == n and len(os.listdir("/proc/self/task")) == 1 and n < 10**8:
                n *= 4
            return f(n=n)["o"] == n and len(os.listdir("/proc/self/task")) == 3
        print(in_child(work), flush=True)
        os._exit(0)
        """,
        PIPEC_THREADS="3",
    )
    assert shown == "0\n"


def test_children_forked_beside_compiles_and_short_runs():
    shown = run("""
        import pickle
        source = "input xs: [f64]; output ys = xs * 2"
        f, xs = pipec.compile(source, device="cpu"), np.ones(1_000_000)
        def again_and_again(work):
            threading.Thread(target=lambda: [work() is None for _ in range(10**6)], daemon=True).start()
        again_and_again(lambda: f(xs=xs))
        again_and_again(lambda: pickle.loads(pickle.dumps(pipec.compile(source, device="cpu"))))
        def work():
            return all(g(xs=xs)["ys"].sum() == 2e6 for g in (f, pickle.loads(pickle.dumps(f))))
        print({in_child(work) for _ in range(10)}, flush=True)
        os._exit(0)
    """)
    assert shown == "{0}\n"
