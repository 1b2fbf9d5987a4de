"""What a run of the benchmark does, in order.

A job is a script in jobs/, a function in peers/ and a line of jobs.tsv, whose less obvious columns are:

- name: that of its script too, up to any `/`.
- items: the type of its items, and then the others that its peer takes.
- parameter: the peer's own, such as the width of its rows.
- factor: small items may come in greater numbers, to fill as many bytes.
- target, small_target: the least ratios that are wanted on an H100, at 2^28 and 2^16 items. Zero is none.
- storage: what its temporary storage is held to: little if it is `fused`, about as much as its `peer`, or `any`.
"""

import argparse
import csv
import itertools
from dataclasses import dataclass
from pathlib import Path

#: Every job is also run on other inputs, to show that its speed is general.
VARIANTS = ["plain", "1byte", "2byte", "8byte", "record", "odd", "misaligned"]
VARIANT_OF_ITEM = {"u8": "1byte", "u16": "2byte", "u64": "8byte", "f64": "8byte", "record": "record"}
#: The set of overrides that has none.
DEFAULT_TUNING = "default"
SMALL, LARGE = 16, 28
MIDDLE_TARGET, VARIANT_TARGET = 0.9, 0.8


@dataclass(frozen=True)
class Program:
    """One compilation of a job's script, which serves every size and every variant with the same items."""

    script: str
    #: Plain, unless the items are of another type.
    variant: str
    item: str
    tuning: str

    @property
    def name(self) -> str:
        return f"{self.script}.{self.variant}" + ("" if self.tuning == DEFAULT_TUNING else f".{self.tuning}")


@dataclass(frozen=True)
class Row:
    job: dict[str, str]
    variant: str
    size: int
    program: Program

    @property
    def items(self) -> int:
        items = int(self.job["factor"]) << self.size
        return (items - items // 13) | 1 if self.variant == "odd" else items

    @property
    def target(self) -> float:
        if self.variant != "plain":
            return VARIANT_TARGET
        if self.size <= SMALL:
            return float(self.job["small_target"])
        return MIDDLE_TARGET if self.size < LARGE else float(self.job["target"])


def schedule(options: argparse.Namespace) -> list[Row]:
    with Path(__file__).with_name("jobs.tsv").open(encoding="utf-8") as file:
        jobs = list(csv.DictReader(file, delimiter="\t"))
    jobs = [job for job in jobs if any(part in job["name"] for part in options.filters or [""])]
    variants = [variant for variant in VARIANTS if {variant, "all"} & set(options.variant)]
    rows = []
    for size, job, variant, tuning in itertools.product(options.size, jobs, variants, options.tune):
        plain, *others = job["items"].split()
        items = {VARIANT_OF_ITEM[item]: item for item in others}
        kind = variant if variant in VARIANT_OF_ITEM.values() else "plain"
        if item := (items | {"plain": plain}).get(kind):
            rows.append(Row(job, variant, size, Program(job["name"].partition("/")[0], kind, item, tuning)))
    return rows
