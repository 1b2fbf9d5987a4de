"""Makes each suite's tables in DuckDB. Scale 1 is TPC-H's, and gives the other suites a million rows or 100 MB."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyConnection as Database

#: pip puts it beside Python, which in a virtual environment need not be on the path.
GENERATOR = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or shutil.which("tpchgen-cli")
TPCH_TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]
#: Where the suite `lines` has its text, in the folder that it is given.
TEXT_FILE = "readings.txt"


def tpch(db: Database, scale: float, folder: Path) -> None:
    subprocess.run([GENERATOR or "tpchgen-cli", "parquet", "--quiet", "-s", str(scale), "-o", folder], check=True)
    for table in TPCH_TABLES:
        source = db.read_parquet(str(folder / f"{table}.parquet"))
        columns = [
            f'{name}{"::double" if kind.id == "decimal" else ""} as "{name.partition("_")[2]}"'
            for name, kind in zip(source.columns, source.types, strict=True)
            if name != "l_comment"  # The largest column, which no query reads.
        ]
        source.select(", ".join(columns)).create(table)


def _draw(seed: int, bound: int) -> str:
    """SQL for an integer from 1 to `bound` that depends on the row's number, `i`."""
    return f"(hash(hash(i) // 2 + {seed}) % {bound} + 1)::int"


def _measure(seed: int) -> str:
    return f"{_draw(seed, 10**8)} / 1e6"


def groupings(db: Database, scale: float, _: Path) -> None:
    rows = int(scale * 1e6)
    few, many = 100, max(rows // 100, 1)
    db.execute(f"""
        create table x as select
            printf('id%03d', {_draw(1, few)}) as id1, printf('id%03d', {_draw(2, few)}) as id2,
            printf('id%010d', {_draw(3, many)}) as id3,
            {_draw(4, few)} as id4, {_draw(5, few)} as id5, {_draw(6, many)} as id6,
            {_draw(7, 5)} as v1, {_draw(8, 15)} as v2, {_measure(9)} as v3
        from range({rows}) numbers(i)""")


def joins(db: Database, scale: float, _: Path) -> None:
    """The last key of each table is its own, in no order. A tenth of the keys on either side have no match."""
    rows = int(scale * 1e6)
    counts = [10, max(rows // 1000, 10), rows]
    for seed, (table, keys) in enumerate({"facts": 3, "small": 1, "medium": 2, "big": 3}.items()):
        ids = [_draw(10 * seed + k, counts[k]) for k in range(keys - 1)] + ["(i + 1)::int"]
        shifts = [0 if table == "facts" else count // 10 for count in counts]
        numbers = [f"{ids[k]} + {shifts[k]} as id{k + 1}" for k in range(keys)]
        texts = [f"'id' || id{k + 1} as id{k + 4}" for k in range(keys)]
        value = f"{_measure(10 * seed + 9)} as {'v1' if table == 'facts' else 'v2'}"
        db.execute(f"""
            create table {table} as select {", ".join([*numbers, *texts, value])}
            from (from range({counts[keys - 1]}) numbers(i) order by hash(i, {seed}))""")


def lines(db: Database, scale: float, folder: Path) -> None:
    """400 names of 3 to 14 letters, and readings from -99.9 to 99.9."""
    db.execute(f"""
        create table names as
        select i + 1 as number, translate(left(md5(i::text), {_draw(1, 12)} + 2), '0123456789', 'ghiklmnors') as name
        from range(400) numbers(i);
        copy (
            select name, (({_draw(3, 1999)} - 1000) / 10)::decimal(3, 1)
            from range({int(scale * 1e8 / 14.9)}) numbers(i) join names on number = {_draw(2, 400)}
        ) to '{folder / TEXT_FILE}' (header false, delimiter ';');
        create view readings as from read_csv(
            '{folder / TEXT_FILE}', delim = ';', quote = '', header = false, auto_detect = false,
            columns = {{name: 'text', value: 'double'}})""")


SUITES: dict[str, Callable[[Database, float, Path], None]] = {
    make.__name__: make for make in (tpch, groupings, joins, lines)
}
