#!/usr/bin/env python3
"""Checks that each relative link in Markdown pages names a file that exists and, after `#`, one of its headings."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FENCE = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`]*`")
LINK = re.compile(r"\]\((?!\w+:)(?P<path>[^)#]*)(?:#(?P<anchor>[^)]*))?\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in HEADING.findall(prose(page))}


def broken_links(page: Path) -> Iterator[str]:
    for link in LINK.finditer(CODE.sub("", prose(page))):
        target = page.parent / link["path"] if link["path"] else page
        if not target.exists():
            yield f"{page}: there is no {link['path']}"
        elif link["anchor"] and link["anchor"] not in anchors(target):
            yield f"{page}: {target.name} has no heading #{link['anchor']}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, nargs="+")
    faults = [fault for page in parser.parse_args().pages for fault in broken_links(page)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
