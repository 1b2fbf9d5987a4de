#!/usr/bin/env python3
"""Rewrites a page's tables, and the chart beside it, from the results of the scripts in this folder.

A table stands between the lines `<!-- table NAME -->` and `<!-- end -->`. Where a row was measured twice, the later
result counts.
"""

import argparse
import json
import re
import statistics
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import chart

Row = dict[str, Any]

LARGE = 28
OTHER_SIZES = (24, 20, 16)
VARIANTS = {
    "1byte": "1 byte",
    "2byte": "2 bytes",
    "8byte": "8 bytes",
    "record": "Record",
    "odd": "Odd length",
    "misaligned": "Misaligned",
}
COMPILE_TARGET = 40
SHRUNK = 64
MEAN_QUERY_RATIOS, LEAST_QUERY_RATIOS = {"gpu": 50, "cpu": 1.5}, {"gpu": 15, "cpu": 0.5}
FUSED = "Thrust, fused by hand"
TABLE = re.compile(r"(<!-- table (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


class Results:
    def __init__(self, lines: list[Row]) -> None:
        self.machine = next((line for line in reversed(lines) if "gpu" in line), {})
        timed = [line for line in lines if line.get("tuning") == "default"]
        self.rows = {(row["job"], row["variant"], row["size"]): row for row in timed}
        self.titles = {row["job"]: row["title"] for row in timed}
        self.frameworks = {(r["job"], r["framework"]): r for r in lines if "framework" in r and r["size"] == LARGE}
        self.compiled = {line["compiled"]: line for line in lines if "compiled" in line}
        self.on_cpu = {line["on_cpu"]: line for line in lines if "on_cpu" in line}
        self.whole = {(r["whole"], r["device"], r["shrink"]): r for r in lines if r.get("tune") == "default"}
        self.queries = {(line["query"], line["device"]): line for line in lines if "query" in line}

    def plain(self, job: str, size: int = LARGE) -> Row | None:
        return self.rows.get((job, "plain", size))

    def headline(self) -> list[Row]:
        return [row for job in self.titles if (row := self.plain(job))]


def milliseconds(value: float) -> str:
    return f"{value:.3f}" if value < 10 else f"{value:.1f}"


def ratio(value: float, target: float = 0) -> str:
    """A loss is bold, and a dagger marks a missed target. The dagger goes by the figure before rounding."""
    shown = f"{value:.2f}" if value < 10 else f"{value:.1f}"
    return (f"**{shown}**" if float(shown) < 1 else shown) + (" †" if value < target else "")


def ratio_of(row: Row | None) -> str:
    if row is None:
        return ""
    return "**failed**" if row["fault"] else ratio(row["peer_ms"] / row["pipe_ms"], row["target"])


def ratios_of(row: Row | None) -> str:
    """With the ratio to the peer's calls fused by hand, if that was measured, in brackets."""
    is_fused = row and not row["fault"] and row["fused_ms"]
    return ratio_of(row) + (f" ({ratio(row['fused_ms'] / row['pipe_ms'])})" if row and is_fused else "")


def target_of(row: Row) -> str:
    return f"{row['target']:.3g}" if row["target"] else ""


def table(labels: list[str], figures: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |\n" for cells in [labels + figures, *rows]]
    if len(lines) == 1:
        sys.exit(f"error: there are no results for the table with the columns {', '.join(labels + figures)}")
    return "".join([lines[0], "|" + "---|" * len(labels) + "--:|" * len(figures) + "\n", *lines[1:]])


def measured(labels: list[str], figures: list[str], rows: list[list[str]]) -> str:
    """A table without the columns that no result fills."""

    def kept(cells: list[str], first: int = 0) -> list[str]:
        return [cell for i, cell in enumerate(cells, first) if not rows or any(row[i] for row in rows)]

    return table(kept(labels), kept(figures, len(labels)), map(kept, rows))


def jobs_table(results: Results) -> str:
    def cells(row: Row) -> list[str]:
        others = [ratios_of(results.plain(row["job"], size)) for size in OTHER_SIZES]
        if row["fault"]:
            return [row["title"], *[""] * 7, ratio_of(row), *others]
        times = [milliseconds(row[name]) for name in ("peer_ms", "pipe_ms", "floor_ms")]
        speed = f"{row['bytes'] / row['pipe_ms'] / 1e6:,.0f}"
        temp = f"{row['temp_bytes'] / 1e6:,.0f}" + (" †" if 0 < row["temp_limit"] < row["temp_bytes"] else "")
        return [row["title"], row["peer"], *times, speed, temp, target_of(row), ratios_of(row), *others]

    figures = ["Peer ms", "Pipe ms", "Floor ms", "GB/s", "Temp MB", "Target", "Ratio"]
    return table(["Job", "Peer"], figures + [f"2^{size}" for size in OTHER_SIZES], map(cells, results.headline()))


def variants_table(results: Results) -> str:
    size = max((size for _, variant, size in results.rows if variant != "plain"), default=0)

    def cells(job: str, title: str) -> list[str]:
        rows = [results.rows.get((job, variant, size)) for variant in VARIANTS]
        peer = next((row["peer"] for row in reversed(rows) if row and "peer" in row), "")
        return [title, peer, *map(ratios_of, rows)]

    rows = (cells(job, title) for job, title in results.titles.items())
    return table([f"Job, at 2^{size} items", "Peer"], list(VARIANTS.values()), (row for row in rows if any(row[2:])))


def peers_table(results: Results) -> str:
    def rows_for(row: Row) -> Iterable[list[str]]:
        others = [other for (job, _), other in results.frameworks.items() if job == row["job"]]
        if row["fused_ms"]:
            others.insert(0, {"framework": FUSED, "ms": row["fused_ms"], "target": 0, "fault": ""})
        for index, other in enumerate(others):
            verdict = ratio_of(other | {"peer_ms": other["ms"], "pipe_ms": row["pipe_ms"]})
            times = [milliseconds(other["ms"]), milliseconds(row["pipe_ms"])]
            yield ["" if index else row["title"], other["framework"], *times, target_of(other), verdict]

    rows = (cells for row in results.headline() if not row["fault"] for cells in rows_for(row))
    return table(["Job", "Peer"], ["Peer ms", "Pipe ms", "Target", "Ratio"], rows)


def compiling_table(results: Results) -> str:
    rows = (
        [
            results.titles.get(job, job),
            *(f"{row[name]:.2f}" for name in ("pipec_s", "nvcc_s")),
            ratio(row["nvcc_s"] / row["pipec_s"], COMPILE_TARGET),
            f"{row['nvcc_ptx_s']:.2f}",
            ratio(row["nvcc_ptx_s"] / row["pipec_s"]),
        ]
        for job, row in results.compiled.items()
    )
    return table(["Job"], ["`pipec compile`, s", "`nvcc -c`, s", "Ratio", "`nvcc -ptx`, s", "Ratio"], rows)


def cpu_table(results: Results) -> str:
    def cells(row: Row) -> list[str]:
        times = [milliseconds(row[name]) for name in ("numpy_ms", "pipe_ms")]
        return [row["on_cpu"], *times, target_of(row), ratio(row["numpy_ms"] / row["pipe_ms"], row["target"])]

    run = next(iter(results.on_cpu.values()), {"size": "N", "numpy": ""})
    figures = [f"NumPy {run['numpy']} ms", "Pipe ms", "Target", "Ratio"]
    return table([f"Job, at 2^{run['size']} items"], figures, map(cells, results.on_cpu.values()))


def against_best_peer(row: Row | None) -> Row | None:
    if row is None or row["fault"]:
        return row
    peer = min(row["peers"], key=row["peers"].get)
    return row | {"peer": peer, "peer_ms": row["peers"][peer]}


def whole_table(results: Results) -> str:
    def cells(job: str, title: str) -> list[str]:
        row, small, cpu = (
            against_best_peer(results.whole.get((job, *where)))
            for where in (("gpu", 1), ("gpu", SHRUNK), ("cpu", SHRUNK))
        )
        full = [""] * 5
        if row and not row["fault"]:
            full = [
                row["peer"],
                *(milliseconds(row[name]) for name in ("peer_ms", "pipe_ms", "floor_ms")),
                target_of(row),
            ]
        return [title, *full, ratio_of(row), ratio_of(small), ratio_of(cpu)]

    titles = {row["whole"]: row["title"] for row in results.whole.values()}
    figures = ["Peer ms", "Pipe ms", "Floor ms", "Target", "Ratio", f"1/{SHRUNK}", f"CPU, 1/{SHRUNK}"]
    return measured(["Job", "Best peer"], figures, [cells(job, title) for job, title in titles.items()])


def queries_table(results: Results) -> str:
    def figures(name: str, device: str) -> list[str]:
        row = results.queries.get((name, device))
        if row is None or row["fault"]:
            return ["", "", ratio_of(row)]
        times = [milliseconds(row[side]) for side in ("duckdb_ms", "pipe_ms")]
        return [*times, ratio(row["duckdb_ms"] / row["pipe_ms"], LEAST_QUERY_RATIOS[device])]

    def mean(suite: str, device: str) -> list[str]:
        own = [row for row in results.queries.values() if (row["suite"], row["device"]) == (suite, device)]
        if not own or any(row["fault"] for row in own):
            return ["", "", ""]
        value = statistics.geometric_mean(row["duckdb_ms"] / row["pipe_ms"] for row in own)
        return ["", "", ratio(value, MEAN_QUERY_RATIOS[device])]

    def rows_for(suite: str) -> Iterable[list[str]]:
        names = sorted({name for (name, _), row in results.queries.items() if row["suite"] == suite})
        for name in names:
            yield [f"`{suite}/{name}`", *figures(name, "gpu"), *figures(name, "cpu")]
        if len(names) > 1:
            yield [f"Geometric mean of `{suite}`", *mean(suite, "gpu"), *mean(suite, "cpu")]

    suites = dict.fromkeys(row["suite"] for row in results.queries.values())
    columns = ["DuckDB ms", "GPU ms", "Ratio", "DuckDB ms, small", "CPU ms", "Ratio"]
    return measured(["Query"], columns, [cells for suite in suites for cells in rows_for(suite)])


TABLES: dict[str, Callable[[Results], str]] = {
    "jobs": jobs_table,
    "variants": variants_table,
    "peers": peers_table,
    "whole": whole_table,
    "queries": queries_table,
    "compiling": compiling_table,
    "cpu": cpu_table,
}


def draw_chart(results: Results) -> str:
    if not results.machine:
        sys.exit("error: the results do not name their GPU")
    bars = []
    for row in results.headline():
        if not row["fault"]:
            title, peer = (row[name].replace("`", "") for name in ("title", "peer"))
            bars.append(chart.Bar(title, peer, row["peer_ms"] / row["pipe_ms"], row["target"]))
            if row["fused_ms"]:
                bars.append(chart.Bar("", FUSED, row["fused_ms"] / row["pipe_ms"], 0))
    machine = results.machine
    return chart.draw(f"Pipe against CUB and Thrust {machine['cccl']}: 2^{LARGE} items on an {machine['gpu']}", bars)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", nargs="+", type=Path, help="files with a JSON object on each line")
    parser.add_argument("--page", type=Path, default=Path(__file__).parents[2] / "docs" / "performance.md")
    parser.add_argument("--table", action="append", choices=TABLES, help="rewrite only this one; may be repeated")
    options = parser.parse_args()
    try:
        results = Results([json.loads(line) for path in options.results for line in path.read_text().splitlines()])
        page = options.page.read_text()
    except (OSError, json.JSONDecodeError) as error:
        sys.exit(f"error: {error}")

    names = [match[2] for match in TABLE.finditer(page)]
    if not names or not set(names) <= set(TABLES):
        sys.exit(f"error: {options.page} must mark its tables with <!-- table NAME -->, for {', '.join(TABLES)}")
    wanted = options.table or names
    page = TABLE.sub(lambda m: m[1] + TABLES[m[2]](results) + m[3] if m[2] in wanted else m[0], page)
    if "jobs" in wanted:
        options.page.with_suffix(".svg").write_text(draw_chart(results))
    options.page.write_text(page)


if __name__ == "__main__":
    main()
