#!/usr/bin/env python3
"""Writes docs/library.md from the comments in stdlib/.

A file's opening comment introduces its section, and the comment above a public function is its entry.
"""

import argparse
import difflib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "library.md"

# In the order of the page.
TITLES = {
    "sources": "Sources",
    "views": "Views",
    "reductions": "Reductions",
    "extremes": "Extremes",
    "statistics": "Statistics",
    "scans": "Scans",
    "runs": "Runs",
    "filters": "Filters",
    "sorts": "Sorts",
    "selection": "Selection",
    "searches": "Searches",
    "joins": "Joins",
    "merges": "Merges and sets",
    "histograms": "Histograms",
    "slots": "Slots",
    "rows": "Rows",
    "text": "Text",
    "parsing": "Numbers from text",
    "dates": "Dates",
    "scalars": "Scalar functions",
}

OPENING = """\
<!-- Written by tools/build/library_reference.py. Edit the comments in stdlib/, and run it again. -->

# The library

Every function here is available without an import. They are written in Pipe, in [stdlib/](../stdlib).
[The language](language.md) explains the terms: [views](language.md#views), [key order](language.md#key-order) and
[common types](language.md#mixing-types). It also says
[what every stage asks of its arguments](language.md#arguments-of-stages). A *pass* or a *read* is one trip through an
array's items.
"""

DEFINITION = re.compile(r"^((?:#.*\n)*)fn ([a-z]\w*)\((.*?)\)", re.MULTILINE)


def uncommented(comment: str) -> list[str]:
    return [line.removeprefix("#").removeprefix(" ") for line in comment.splitlines()]


def entries(path: Path) -> Iterator[str]:
    for comment, name, parameters in DEFINITION.findall(path.read_text(encoding="utf-8")):
        if not comment:
            sys.exit(f"{path}: `{name}` has no comment")
        names = re.sub(r": *\w+", "", parameters)
        text = " ".join(uncommented(comment)).replace("|", r"\|")
        yield f"| `{name}({names})` | {text} |"


def section(path: Path, title: str) -> str:
    header = path.read_text(encoding="utf-8").split("\n\n")[0]
    return "\n".join(
        [f"## {title}", "", *uncommented(header), "", "| Function | Gives |", "|---|---|", *entries(path), ""]
    )


def page() -> str:
    library = ROOT / "stdlib"
    for path in library.glob("*.pipe"):
        if path.stem not in TITLES and any(entries(path)):
            sys.exit(f"{path}: it has public functions, but no title in {Path(__file__).name}")
    return "\n".join([OPENING, *(section(library / f"{stem}.pipe", title) for stem, title in TITLES.items())])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the page is stale")
    if not parser.parse_args().check:
        PAGE.write_text(page(), encoding="utf-8")
        return 0
    written = PAGE.read_text(encoding="utf-8")
    changes = list(difflib.unified_diff(written.splitlines(), page().splitlines(), lineterm="", n=0))
    if changes:
        print(*changes, f"{PAGE} is stale; run tools/{Path(__file__).name}", sep="\n")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
