"""The inputs that each fuzzer starts from, made from the repository's scripts and by NumPy."""

import io
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

TESTS = Path(__file__).parent.parent

ROW = [("id", "u1"), ("Name", "U3"), ("at", ">f4", (2,)), ("tag", [("é\n", "S2"), ("ok", "?")])]
ARRAYS: dict[str, Any] = {
    "f64": np.float16(2.5),
    "[i64]": np.array([1, -2], ">i2"),
    "[[f32]]": np.asfortranarray(np.ones((2, 3), "f4")),
    "[(bf16, u8)]": np.ones((2, 2), "u1"),
    "[[[bool]]]": np.ones((2, 0, 3), "?"),
    "[str]": np.array(["é🏔", ""]),
    "[{name: str, at: (f32, f64), tag: (str, bool)}]": np.ones(2, np.dtype(ROW, align=True)),
}

TABLES = {
    "[{city: str, unit_price: f64}]": 'Sales;;\n;;\nUnit Price (€);Note;CITY\n2,5;"a; ""b""\n";Oslo\n1.234,75;;Ås\n',
    "[{at: {x: f32, y: f16}, ok: bool}]": "at.x, at.y, ok\r\n1e-3, -nan(0x1f), TRUE\r\n, inf, 0\r\n",
    "[(i8, u64, bf16, str)]": 'sep=|\n-128|18446744073709551615|1 234,5|"\'=1"\r1e2|1,000|NAN|007\r',
    "[[f64]]": "1\t2.5\n\n0.1234567890123456789\t1e308\n",
    "[i32]": "\ufeffx,y\n1,2\n30000,4",
    "[str]": 'x\n""\nSEPT2\n1/2\n',
}

DOCUMENTS = {
    "(i8, u64, f16, bf16, f32, bool)": '[-128, 1e19, 65504, "nan", 1.5e-45, true]',
    "[{a_b: f64, c: [str]}]": '[{"A b": 2, "c": ["\\ud83c\\udfd4\\n"]}, {"c": [], "a_b": -0.0}]',
    "{a: [[u8]], b: str}": '{"a": ["é", [1, 2], []], "b": [255, 0]}',
}


def scripts(_: Path) -> Iterator[bytes]:
    """Those of the tests too that are cut up with split-file, and all without their comments."""
    for path in sorted([*TESTS.parent.glob("examples/*.pipe"), *TESTS.rglob("*.pipe"), *TESTS.rglob("*.test")]):
        parts = re.split(rb"(?m)^#--- .*\n", path.read_bytes())
        for part in parts if path.suffix == ".pipe" else parts[1:]:
            yield re.sub(rb"(?m)^(#.*)?\n", b"", part)


def plans(programs: Path) -> Iterator[bytes]:
    """With no checksum, which would refuse every change."""
    for fixture in sorted(TESTS.glob("api/Inputs/*.ptx")):
        compiled = fixture.read_bytes()
        yield re.sub(rb"// checksum.*\n", b"", compiled[: compiled.index(b"\n\n") + 1])
    for script in sorted([*TESTS.glob("plan/*.pipe"), *TESTS.glob("lift/*.pipe")]):
        lines = subprocess.check_output([programs / "pipec", "compile", script, "--emit", "plan"]).splitlines()
        yield b"".join(b"// " + line + b"\n" for line in [b"pipe-plan 2", *lines, b"end"])


def data_inputs(format_: str, type_: str, file: bytes) -> Iterator[bytes]:
    for line in f"{format_} {type_}\n", f"{format_}\n":
        yield line.encode() + file


def saved(save: Callable[..., None], *arguments: Any, **arrays: Any) -> bytes:
    file = io.BytesIO()
    save(file, *arguments, **arrays)
    return file.getvalue()


def npy_files(_: Path) -> Iterator[bytes]:
    for number, (type_, array) in enumerate(ARRAYS.items()):
        version = (number % 3 + 1, 0)
        yield from data_inputs("npy", type_, saved(np.lib.format.write_array, np.asanyarray(array), version))


def npz_files(_: Path) -> Iterator[bytes]:
    for save in np.savez, np.savez_compressed:
        for type_ in "[i64]", "{x: [i64], name: [str]}", "[{x: i64, name: str}]", "([i64], [str])":
            yield from data_inputs("npz", type_, saved(save, x=ARRAYS["[i64]"], Name=ARRAYS["[str]"]))


def csv_files(_: Path) -> Iterator[bytes]:
    for type_, text in TABLES.items():
        for encoding in "utf-8", "utf-16", "utf-32-be":
            yield from data_inputs("csv", type_, text.encode(encoding))


def json_files(_: Path) -> Iterator[bytes]:
    for type_, text in DOCUMENTS.items():
        yield from data_inputs("json", type_, text.encode())
