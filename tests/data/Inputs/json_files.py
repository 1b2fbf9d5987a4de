"""JSON and JSON Lines as other programs write them."""

import json
import unittest

from harness import FileTest, table

ROWS = "[{unit_price: f64, qty: i64 = -1}]"
READ = [{"unit_price": 1.5, "qty": 2}, {"unit_price": "nan", "qty": -1}]


def lines(items: list[object], indent: int | None = None) -> str:
    return "".join(json.dumps(item, indent=indent) + "\n" for item in items)


class Reading(FileTest):
    def test_ways_to_write_a_table(self) -> None:
        first, second = '{"Unit Price": 1.5, "qty": 2, "notes": [{"qty": "x"}]}', '{"Unit Price": null}'
        for path, text in [
            ("t.json", f"[{first}, {second}]"),
            ("t.json", '[{"unit_price": 1.5, "qty": 2}, {"unit_price": NaN, "qty": null}]'),
            ("t.json", '{"unit_price": [1.5, null], "qty": [2, null]}'),
            ("t.json", '{"unit_price": {"0": 1.5, "1": null}, "qty": {"0": 2, "1": null}}'),
            ("t.json", f'{{"0": {first}, "1": {second}}}'),
            ("t.json", f"{first}\n{second}\n"),
            ("t.jsonl", f"\ufeff{first}\r\n\r\n{second}"),
            ("t.ndjson", lines([json.loads(first), json.loads(second)], indent=2)),
            ("t.jsonl", f"[{first}, {second}]\n"),
        ]:
            self.assertEqual(self.read(ROWS, table(text, path=path)), READ, text)

    def test_the_very_name_comes_before_a_loose_one(self) -> None:
        self.assertEqual(self.read("[{x: i64}]", table('[{"X": 1, "x": 2}]', path="t.json")), [{"x": 2}])
        self.refuse("[{a_b: i64}]", table('[{"A b": 1, "aB": 2}]', path="t.json"), "could be `A b` or `aB`")

    def test_lines_of_any_items(self) -> None:
        self.assertEqual(self.read("[f32]", table("1\n-Infinity\nnull\n", path="t.jsonl")), [1, "-inf", "nan"])
        self.assertEqual(self.read("[[u8]]", table("[1]\n[]\n", path="t.jsonl")), [[1], []])
        self.assertEqual(self.read("[date]", table('"2024-02-29"', path="t.jsonl")), ["2024-02-29"])
        self.assertEqual(self.read("[i64]", table("", path="t.jsonl")), [])

    def test_mistakes_are_located(self) -> None:
        for text, words in [
            ('{"a": 1}\n{"a": null}\n', "line 2: expected `i64`, found null at .a; to name a value"),
            ('{"a": 1}\n\n{"b": 1}\n', "line 3: field `a` is missing; to name a value for missing ones, declare `a"),
            ('{"a": 1}\n{"a": 2', "line 2, column 7: JSON syntax error"),
            ('{"a": 1}\n{"a": 2}}\n', "line 2, column 9: JSON syntax error"),
            ('{"a": 1}]\n{"a": 2}\n', "JSON syntax error"),
        ]:
            self.refuse("[{a: i64}]", table(text, path="t.jsonl"), words)
        self.refuse("[{a: i64}]", table('[{"a": 1},\n{"a"', path="t.json"), "line 2, column 4: JSON syntax error")

    def test_a_long_file_is_read_in_pieces(self) -> None:
        count = 60_000
        items: list[object] = [{"n": i, "parts": [{"text": "}\n{"}, [i]]} for i in range(count)]
        script = "input x: [{n: i64}]; output y = sum(x.n)"
        for indent in None, 0:
            path = table(lines(items, indent), path="t.jsonl")
            self.assertEqual(self.read("[{n: i64}]", path), [{"n": i} for i in range(count)])
            streamed = ["pipec", "eval", script, f"x={path}", "--device", "cpu", "--memory-limit", "1M"]
            self.assertEqual(self.succeed(streamed), f"y = {sum(range(count))}\n")
        self.refuse("[{n: i64}]", table(lines([*items, {"n": 0.5}]), path="t.jsonl"), f"line {count + 1}: expected")

    def test_inferred_types(self) -> None:
        text = '{"id": 1, "on": "2024-01-05", "n": 1, "s": "a"}\n{"id": 2, "on": "2024-01-06", "n": null}\n'
        self.assertEqual(self.inferred(table(text, path="t.jsonl")), "[{id: i64, on: date, n: f64, s: str}], 2 items")
        self.assertEqual(self.loaded("t.jsonl")[1], {"id": 2, "on": "2024-01-06", "n": "nan", "s": ""})
        columns = '{"s": {"0": null, "1": "a"}, "ok": {"0": true, "1": null}}'
        self.assertEqual(self.loaded(table(columns, path="t.json")), {"s": ["", "a"], "ok": [1, "nan"]})


if __name__ == "__main__":
    unittest.main()
