#!/usr/bin/env python3
"""Prints the scopes that a TextMate grammar gives to a script. It knows the features that Pipe's grammar uses."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Rule = dict[str, Any]


def expanded(rules: list[Rule], grammar: Rule) -> Iterator[Rule]:
    for rule in rules:
        yield from grammar["repository"][rule["include"][1:]]["patterns"] if "include" in rule else [rule]


def scopes(line: str, grammar: Rule) -> Iterator[tuple[str, str]]:
    """The earliest match wins, and of those the first rule."""
    stack = [grammar]
    position = 0
    while position < len(line):
        closer = {"name": stack[-1]["name"], "match": stack[-1].get("end", "$")}
        rules = [closer, *expanded(stack[-1]["patterns"], grammar)]
        tries = [(re.compile(rule.get("begin") or rule["match"]).search(line, position), rule) for rule in rules]
        match, rule = min(((match, rule) for match, rule in tries if match), key=lambda pair: pair[0].start())
        if "name" in rule:
            yield match[0], rule["name"]
        yield from ((match[int(group)], capture["name"]) for group, capture in rule.get("captures", {}).items())
        if rule is closer:
            stack.pop()
        elif "begin" in rule:
            stack.append(rule)
        position = match.end()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar", type=Path)
    parser.add_argument("script", type=Path)
    options = parser.parse_args()
    grammar = json.loads(options.grammar.read_text(encoding="utf-8"))
    for line in options.script.read_text(encoding="utf-8").splitlines():
        for text, scope in scopes(line, grammar):
            if text:
                print(text, scope)


if __name__ == "__main__":
    main()
