"""A loop that its resident kernel runs gives just what the host's launches give, with far fewer waits."""

import functools

import numpy as np
import pipec
import pytest
from conftest import has_gpu

RANDOM = np.random.default_rng(21)
ON_THE_HOST = {"resident_instructions": 0}

LOOPS = {
    "relaxation": """var u = xs
        for _ in range(60) {
          let next = (u + reverse(u) + concat(u[1:], [0])) / 3
          let change = sum(abs(next - u))
          u = next
          if change == 0 { break }
        }
        output ys = u""",
    "three generations": """var (older, old, total) = (xs, xs, f32(0))
        while total < 1e12 { (older, old) = (old, older + old); total = sum(old) }
        output ys = concat(older, old)""",
    "a growing array": """var found = xs[:1]
        while len(found) < 3 * len(xs) { found = concat(found, filter(xs[:len(found) // 8 + 2], x => x > 0.01)) }
        output ys = found""",
    "writes in place": """var (ys, before, rounds) = (xs, xs, 0)
        while max(ys) > 0.99 and rounds < 50 {
          if rounds % 20 == 19 { before = ys }
          ys[argmax(ys)] = 0
          rounds += 1
        }
        output both = concat(before, ys + f32(rounds))""",
    "scans, sorts and slots": """var u = xs[:900]
        for _ in range(25) {
          let counts = bincount(i32(u * 10) % 7, 7)
          u = sort(cumsum(u) % 1) + f32(counts[i32(u * 100) % 7]) / 1000
          if min(u) > 5 { break }
        }
        output ys = u""",
    "rows": """var u = xs[:1024]
        for _ in range(25) {
          u = chunks(u, 64) |> flat_map(row => reverse(row) / sum(row) * 20 + 0.01)
          let ends = segments(u, [0, 1, 1, 700, 1024]) |> map(sum)
          if ends[2] > 1e9 { break }
        }
        output ys = u""",
    "a loop in a loop": """var (u, rounds) = (xs, 0)
        for _ in range(6) {
          while max(u) > 0.001 { u = u * 0.5; rounds += 1 }
          u = u * 1000 + xs
        }
        output ys = u + f32(rounds)""",
    "a round for the host": """var u = xs
        for round in range(80) {
          u = if round % 30 == 29 { sort(concat(u, u))[len(u):] } else { reverse(u) * 0.99 + 0.001 }
          if sum(u) < 0 { break }
        }
        output ys = u""",
}


@pytest.fixture(scope="module", params=["sim"] + ["gpu"] * has_gpu())
def compiled(request):
    return functools.partial(pipec.compile, device=request.param)


def run(program, xs):
    stats = {}
    (result,) = program.run({"xs": xs}, stats=stats).values()
    return result.tobytes(), stats["host_syncs"]


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
def test_results_keep_their_bits(compiled, loop):
    xs = RANDOM.random(7001, "f4")
    source = f"input xs: [f32]\n{loop}"
    wanted, waits_on_the_host = run(compiled(source, tune=ON_THE_HOST), xs)
    program = compiled(source)
    for _ in range(2):
        got, waits = run(program, xs)
        assert got == wanted
        assert waits < 0.7 * waits_on_the_host


@pytest.mark.parametrize(
    ("statement", "message"),
    [("u = u + u[len(u) - 1 + i64(round == 30)]", "index 100 is outside"), ("u = u + xs[round // 30:]", "100 and 99")],
)
def test_a_failure_keeps_its_line(compiled, statement, message):
    program = compiled(f"""input xs: [f32]; input rounds: i64; var u = xs
        for round in range(rounds) {{
          {statement}
          if max(u) < 0 {{ break }}
        }}
        output ys = u""")
    with pytest.raises(pipec.RunError, match=f":3:.*{message}"):
        program(xs=np.zeros(100, "f4"), rounds=50)
    assert not program(xs=np.zeros(100, "f4"), rounds=30)["ys"].any()


def test_a_round_may_print(compiled, capsys):
    compiled("""var u = range(100)
        while sum(u) > 0 {
          u = max(u - 1, 0)
          if max(u) % 40 == 0 { max(u) }
        }""")()
    assert capsys.readouterr().out.split() == ["80", "40", "0"]
