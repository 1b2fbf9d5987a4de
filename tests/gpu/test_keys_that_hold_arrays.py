"""`top_k` by text and by rows, whose comparisons are loops inside the kernels of a merge sort."""

import random

SCRIPT = """
    input words: [str]; input k: i64
    output best = top_k(words, k)
    output places = range(len(words)) |> top_k_by(k, i => (i % 3, i32(words[i]) * -1))
"""


def test_top_k(machine):
    rng, f = random.Random(0), machine.compile(SCRIPT)
    for length in machine.pick(gpu=[0, 1, 5000, 300_001], sim=[300]):
        words = ["".join(rng.choices("abc", k=rng.randint(0, 12))) for _ in range(length)]
        best = sorted(words, reverse=True)
        places = sorted(range(length), key=lambda i: (i % 3, [-ord(c) for c in words[i]]), reverse=True)
        for k in machine.pick(gpu=[0, 1, 100, length + 1], sim=[100]):
            result = f(words=words, k=k)
            assert (result["best"], result["places"].tolist()) == (best[:k], places[:k])
