"""What makes a program a hard one. A run counts the programs with each trait, so that none becomes rare unseen."""

from __future__ import annotations

import math
from collections import Counter

from datatypes import BOOL, Value, depth
from generator import LOOPS, Sample
from outcomes import Near
from syntax import Call, Closure, Lambda, Literal, Operator, Table

WARP = 32
SEVERAL_TILES = 3 * 8192 - 1


def _numbers(value: Value) -> list[Value]:
    """Some of those that it holds."""
    return [x for part in value[:200] for x in _numbers(part)] if isinstance(value, list | tuple) else [value]


def traits(sample: Sample) -> list[str]:
    program = sample.program
    nodes = [node for root in program.statements.values() for node in root.walk()]
    functions = [call.function for call in program.calls()]
    values = [sample.values[name] for name in program.inputs | program.statements if name in sample.values]
    lengths = [len(value) for value in values if isinstance(value, list)]
    numbers = _numbers(values)
    readers = Counter(name for root in program.statements.values() for name in root.free()) + Counter(program.outputs)
    found = {
        "rows": any(depth(node.type) > 1 for node in nodes if isinstance(node, Call)),
        "a loop": any(function.name in LOOPS for function in functions),
        "a branch": any(function.name in ("if", "update_if") for function in functions),
        "a shared intermediate": any(readers[name] > 1 for name in program.statements),
        "an operator that does not commute": any(
            isinstance(node, Operator) and "=>" in node.spelling and node.type is not BOOL for node in nodes
        ),
        "an operator that captures": any(isinstance(node, Closure) for node in nodes),
        "a length of 0, 1 or next to a multiple of 32": any((n + 1) % WARP <= 2 for n in lengths),
        "several real tiles": any(n >= SEVERAL_TILES for n in lengths),
        "a NaN": any(isinstance(x, float) and math.isnan(x) for x in numbers),
        "a total that may not fall": any(isinstance(x, Near) and x.previous is not None for x in numbers),
        "a run-time error": sample.error is not None,
        "a pattern": any(isinstance(p, tuple) for node in nodes if isinstance(node, Lambda) for p in node.patterns),
        "a matrix": any(isinstance(node, Table) and depth(node.type) > 1 for node in nodes),
        "a declared length": any(n is not None for shape in program.shapes.values() for n in shape),
        "an alias": "type " in str(program),
        "literal arithmetic": any(isinstance(node, Literal) and node.spelling for node in nodes),
    }
    return [name for name, present in found.items() if present]
