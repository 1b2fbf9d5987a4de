"""Each query as a script and as SQL, and how to give both the same tables and compare their answers."""

import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pipec
import pyarrow as pa
from tables import SUITES, TEXT_FILE

TOLERANCE = 1e-9
#: Of a longer answer in no order, about this many rows are compared. A hash of their exact columns chooses them.
MOST_ROWS_COMPARED = 200_000


@dataclass(frozen=True)
class Query:
    path: Path
    sql: str

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_ordered(self) -> bool:
        return "order by" in self.sql


def queries_of(suite: str) -> list[Query]:
    folder = Path(__file__).parent / suite
    found = re.findall(r"^-- (\w+)\n(.*?);", (folder / "queries.sql").read_text(), re.MULTILINE | re.DOTALL)
    return [Query(folder / f"{name}.pipe", sql) for name, sql in found]


def _as_number(column: str, kind: object) -> str:
    return f"({column} - date '1970-01-01')::int" if kind == "DATE" else column


class Data:
    """A suite's tables in DuckDB's memory, and the columns that scripts ask for in arrays that `place` gives."""

    def __init__(self, suite: str, scale: float, folder: Path, place: Callable[[Any], Any] = np.asarray) -> None:
        self.db = duckdb.connect(config={"arrow_large_buffer_size": True, "temp_directory": str(folder)})
        self.db.execute("set enable_progress_bar = false")
        SUITES[suite](self.db, scale, folder)
        self.folder = folder
        self.place = place
        self.threads = ThreadPoolExecutor()
        self.columns: dict[tuple[str, str], Future[Any]] = {}

    def inputs_for(self, programs: list[pipec.Program]) -> list[dict[str, Any]]:
        def fetch(table: str, column: str) -> Future[Any]:
            if (table, column) not in self.columns:
                self.columns[table, column] = self.threads.submit(self._column, table, column)
            return self.columns[table, column]

        def fields(table: str, kind: str) -> dict[str, Future[Any]]:
            return {column: fetch(table, column) for column in re.findall(r"(\w+):", kind)}

        # All are asked for before any is waited for.
        asked = [{name: fields(name, kind) for name, kind in program.inputs.items()} for program in programs]
        return [
            {name: {key: own.result() for key, own in table.items()} or self._text() for name, table in tables.items()}
            for tables in asked
        ]

    def _text(self) -> Any:
        return self.place(np.fromfile(self.folder / TEXT_FILE, np.uint8))

    def _column(self, table: str, name: str) -> Any:
        chosen = self.db.cursor().table(table).select(f'"{name}" as chosen')
        array = chosen.select(_as_number("chosen", chosen.types[0])).to_arrow_table().column(0).combine_chunks()
        if not pa.types.is_large_string(array.type):
            return self.place(array.to_numpy())
        offsets = np.frombuffer(array.buffers()[1], np.int64, len(array) + 1)
        return pipec.Rows(self.place(np.frombuffer(array.buffers()[2], np.uint8, offsets[-1])), self.place(offsets))

    def ask_duckdb(self, query: Query) -> None:
        self.db.execute(f"create or replace temp table answer as {query.sql}")

    def difference(self, query: Query, outputs: dict[str, Any]) -> str:
        """How the script's one output, in Arrow, departs from DuckDB's last answer. Empty if it does not."""
        (result,) = outputs.values()
        ours = result if isinstance(result, pa.Table) else pa.table({"value": [result]})
        theirs = self.db.table("answer")
        if ours.shape != theirs.shape:
            return f"it has {ours.shape} rows and columns, and DuckDB's has {theirs.shape}"
        sides = (self._compared(side, ours, query.is_ordered) for side in (self.db.from_arrow(ours), theirs))
        for name, got, wanted in zip(ours.column_names, *sides, strict=True):
            if len(got) != len(wanted):
                return "some rows differ in a column that is no float"
            is_float = got.dtype.kind == "f"
            agree = np.isclose(got, wanted, TOLERANCE, TOLERANCE, equal_nan=True) if is_float else got == wanted
            if not agree.all():
                return f"`{name}` has {got[agree.argmin()]!r} where DuckDB has {wanted[agree.argmin()]!r}"
        return ""

    @staticmethod
    def _compared(rows: duckdb.DuckDBPyRelation, model: pa.Table, is_ordered: bool) -> list[Any]:
        """Columns with the model's sorts of type, and NaN for a missing float."""
        columns, exact, floats = [], [], []
        for i, (kind, wanted) in enumerate(zip(rows.types, model.schema.types, strict=True), 1):
            if pa.types.is_floating(wanted):
                columns.append(f"coalesce(#{i}::double, 'nan') as c{i}")
                floats.append(f"c{i}")
            else:
                columns.append(
                    f"{_as_number(f'#{i}', kind)}{'::bigint' if pa.types.is_integer(wanted) else ''} as c{i}"
                )
                exact.append(f"c{i}")
        rows = rows.select(", ".join(columns))
        if exact and not is_ordered:
            share = len(model) // MOST_ROWS_COMPARED + 1
            rows = rows.filter(f"hash({', '.join(exact)}) % {share} = 0").order(", ".join(exact + floats))
        return list(rows.fetchnumpy().values())
