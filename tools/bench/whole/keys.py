"""Jobs that bring equal keys together: groups, joins and searches, by numbers and by text.

The kernels among the peers are told how many keys there are, and add floats in no fixed order.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import pipec
import torch
from job import COMPILED, EAGER, Job, Size, Tensor, both, compiled, cuda_kernel
from torch.nn import functional

Columns = dict[str, Tensor]

HASHING = "A hashing CUDA kernel"
#: One key in so many items, where the number of keys follows the size.
ITEMS_PER_KEY, WORDS_PER_KEY = 128, 512
CITIES = 400
LONGEST_WORD = 14
#: Of the kernels that keep a table for each block.
RESIDENT_THREADS = 528 * 256


@functools.cache
def kernel(name: str) -> Callable[..., None]:
    return cuda_kernel(name, 256, "hash_tables")


def empty_table(keys: int) -> tuple[int, Tensor, Tensor]:
    slots = 1 << (2 * keys - 1).bit_length()
    return slots - 1, torch.full((slots,), -1, device="cuda"), torch.zeros(slots, device="cuda")


def scattered(numbers: Tensor) -> Tensor:
    """Different numbers give different ids, from all over `i64`."""
    spread = numbers * 0x2545F4914F6CDD1D
    return (spread ^ (spread >> 31 & (1 << 33) - 1)) * 0x369DEA0F31A53F85


def with_values(numbers: Tensor) -> Columns:
    return {"keys": scattered(numbers), "xs": torch.rand(len(numbers))}


def sums_by_sorting(keys: Tensor, xs: Tensor) -> tuple[Tensor, Tensor]:
    found, codes = keys.unique(return_inverse=True)
    # One key's total is too long for `f32` atomics.
    wide = xs.double() if len(found) < CITIES else xs
    return found, wide.new_zeros(len(found)).index_add_(0, codes, wide)


def sums_by_hashing(keys: Tensor, xs: Tensor, different: int, name: str, threads: int) -> tuple[Tensor, Tensor]:
    mask, table, sums = empty_table(different)
    kernel(name)(threads, len(keys), keys, xs, mask, table, sums)
    taken = (table != -1).nonzero().flatten()
    found, order = table[taken].sort()
    return found, sums[taken[order]]


def count_by_hashing(keys: Tensor) -> int:
    mask, table, _ = empty_table(len(keys) // ITEMS_PER_KEY)
    kernel("insert")(len(keys), len(keys), keys, mask, table)
    return int((table != -1).sum())


def price_list(size: Size, ids_of: Callable[[Tensor], Tensor]) -> Columns:
    count = size(20)
    wanted = torch.randint(count, (size(27),))
    return {"ids": ids_of(torch.randperm(count)), "prices": torch.rand(count), "wanted": ids_of(wanted)}


def join_by_sorting(ids: Tensor, prices: Tensor, wanted: Tensor) -> Tensor:
    ordered, order = ids.sort()
    return prices[order][torch.searchsorted(ordered, wanted)]


def join_by_hashing(ids: Tensor, prices: Tensor, wanted: Tensor) -> Tensor:
    mask, table, values = empty_table(len(ids))
    found = prices.new_empty(len(wanted))
    kernel("sum_many")(len(ids), len(ids), ids, prices, mask, table, values)
    kernel("look_up")(len(wanted), len(wanted), wanted, mask, table, values, found)
    return found


def line_items(count: int, *names: str) -> dict[str, Columns]:
    def uniform(least: int, most: int, dtype: torch.dtype = torch.float64) -> Tensor:
        return torch.randint(least, most + 1, (count,), dtype=dtype)

    columns = {
        "flag": torch.tensor(list(b"ANR"), dtype=torch.uint8)[uniform(0, 2, torch.int64)],
        "status": torch.tensor(list(b"FO"), dtype=torch.uint8)[uniform(0, 1, torch.int64)],
        "day": uniform(8000, 10599, torch.int32),
        "qty": uniform(1, 50),
        "price": 900 + 1e5 * torch.rand(count, dtype=torch.float64),
        "off": uniform(0, 10) / 100,
        "tax": uniform(0, 8) / 100,
    }
    return {"t": {name: columns[name] for name in names or columns}}


def pricing_report(t: Columns) -> list[Tensor]:
    """With a mask for each of the six groups, which it is told."""
    net = t["price"] * (1 - t["off"])
    lines = []
    for flag, status in itertools.product(b"ANR", b"FO"):
        own = (t["day"] <= 10500) & (t["flag"] == flag) & (t["status"] == status)
        *sums, off = (x.where(own, 0).sum() for x in (t["qty"], t["price"], net, net * (1 + t["tax"]), t["off"]))
        lines.append([*sums, off / own.sum(), own.sum()])
    return [torch.stack(column) for column in zip(*lines, strict=True)]


def revenue(t: Columns) -> Tensor:
    kept = (t["day"] >= 8766) & (t["day"] < 9131) & (t["off"] >= 0.05) & (t["off"] <= 0.07) & (t["qty"] < 24)
    return (t["price"] * t["off"]).where(kept, 0).sum()


def words(count: int, different: int, prefix: int = 0) -> pipec.Rows:
    """Each has 3 to 14 letters of its own, after some that all share."""
    letters = torch.randint(ord("a"), ord("z") + 1, (different, prefix + LONGEST_WORD), dtype=torch.uint8)
    letters[:, :prefix] = letters[0, :prefix].clone()
    chosen = torch.randint(different, (count,))
    lengths = torch.randint(3, LONGEST_WORD + 1, (different,))[chosen] + prefix
    is_letter = torch.arange(letters.shape[1]) < lengths[:, None]
    return pipec.Rows(letters[chosen][is_letter], functional.pad(lengths.cumsum(0), (1, 0)))


def prose(size: Size) -> Columns:
    rows = words(size(25), size(16))
    rows.values[rows.offsets[1:] - 1] = ord(" ")
    return {"text": rows.values}


def codes_of(text: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Numbers that sort as the words do, refined by four bytes at a time."""
    codes = torch.zeros_like(starts)
    for column in range(int((ends - starts).max())):
        at = starts + column
        codes = codes << 8 | text[at.clamp(max=len(text) - 1)].where(at < ends, 0)
        if column % 4 == 3:
            codes = codes.unique(return_inverse=True)[1]
    return codes.unique(return_inverse=True)[1]


def weather(city: pipec.Rows, temp: Tensor) -> list[Tensor]:
    codes = codes_of(city.values, city.offsets[:-1], city.offsets[1:])
    blank = temp.new_zeros(int(codes.max()) + 1)
    return [blank.scatter_reduce(0, codes, temp, how, include_self=False) for how in ("amin", "mean", "amax")]


def sums_by_text(city: pipec.Rows, temp: Tensor) -> None:
    kernel("sum_by_text")(RESIDENT_THREADS, len(temp), city.values, city.offsets, temp, *empty_table(CITIES))


def commonest_by_sorting(text: Tensor) -> Tensor:
    steps = functional.pad((text >= ord("a")).to(torch.int8), (1, 1)).diff()
    starts, ends = ((steps == step).nonzero().flatten() for step in (1, -1))
    counts = codes_of(text, starts, ends).bincount()
    return counts.topk(min(len(counts), 10)).values


def commonest_by_hashing(text: Tensor) -> Tensor:
    # A word has 8.5 bytes on average.
    mask, table, counts = empty_table(len(text) // 9 // WORDS_PER_KEY)
    kernel("count_words")(len(text), len(text), text, mask, table, counts)
    return counts.topk(10).values


def spread_by_two_keys(t: Columns) -> tuple[Tensor, Tensor]:
    _, codes, counts = (t["shop"].long() << 32 | t["day"]).unique(return_inverse=True, return_counts=True)
    means = t["sold"].new_zeros(len(counts)).index_add_(0, codes, t["sold"]) / counts
    return means, torch.zeros_like(means).index_add_(0, codes, (t["sold"] - means[codes]).square()) / counts


def latest_by_user(events: Columns) -> Tensor:
    users, codes = events["user"].unique(return_inverse=True)
    times = torch.zeros_like(users).scatter_reduce_(0, codes, events["time"], "amax")
    is_latest = events["time"] == times[codes]
    return events["value"].new_empty(len(users)).index_put_((codes[is_latest],), events["value"][is_latest])


def join_with_repeats(orders: Columns, offers: Columns) -> Tensor:
    parts, order = offers["part"].sort(stable=True)
    firsts, ends = (torch.searchsorted(parts, orders["part"], right=right) for right in (False, True))
    counts = ends - firsts
    left = torch.repeat_interleave(counts)
    right = torch.arange(len(left), device=left.device) + (ends - counts.cumsum(0))[left]
    return orders["count"][left] * offers["price"][order][right]


def sums_job(name: str, title: str, numbers: Callable[[Size], Tensor], **more: Any) -> Job:
    peers = {EAGER: sums_by_sorting} | more.pop("peers", {})
    return Job(name, title, lambda size: with_values(numbers(size)), peers, script="group_sum", **more)


JOBS = [
    sums_job(
        "group_sum_1000_ids",
        "Sums by 1,000 scattered ids",
        lambda size: torch.randint(1000, (size(27),)),
        peers={HASHING: functools.partial(sums_by_hashing, different=1000, name="sum_few", threads=RESIDENT_THREADS)},
        target=(1.2, HASHING),
    ),
    sums_job(
        "group_sum_million_ids",
        "Sums by a million scattered ids",
        lambda size: torch.randint(size(20), (size(27),)),
        peers={HASHING: lambda keys, xs: sums_by_hashing(keys, xs, len(keys) // ITEMS_PER_KEY, "sum_many", len(keys))},
        target=(1.2, HASHING),
    ),
    sums_job("group_sum_one_id", "Sums by one id and a stray", lambda size: (torch.arange(size(24)) == 5).long()),
    sums_job(
        "group_sum_skewed_ids",
        "Sums by ids with Zipf's skew",
        lambda size: (size(20) ** torch.rand(size(25), dtype=torch.float64)).long(),
        tolerance=1e-2,
    ),
    sums_job("group_sum_unique_ids", "Sums by ids that all differ", lambda size: torch.randperm(size(26))),
    Job(
        "float_sums_into_million_slots",
        "Float sums into a million slots",
        lambda size: {
            "slots": torch.randint(size(20), (size(27),), dtype=torch.int32),
            "xs": torch.rand(size(27)),
            "n": size(20),
        },
        {EAGER: lambda slots, xs, n: xs.new_zeros(n).index_add_(0, slots, xs)},
        (0.9, EAGER),
    ),
    Job(
        "count_distinct",
        "Count a million different ids",
        lambda size: {"keys": scattered(torch.randint(size(20), (size(27),)))},
        {EAGER: lambda keys: len(keys.unique()), HASHING: count_by_hashing},
        (1.1, HASHING),
    ),
    Job(
        "join_on_id",
        "Look up a million scattered ids",
        lambda size: price_list(size, scattered),
        {EAGER: join_by_sorting, HASHING: join_by_hashing},
        (1.5, HASHING),
    ),
    Job(
        "join_on_dense_id",
        "Look up a million dense ids",
        lambda size: price_list(size, lambda numbers: numbers),
        {EAGER: join_by_sorting, HASHING: join_by_hashing},
        script="join_on_id",
    ),
    Job(
        "semi_join",
        "Drop the rows of 65,536 ids",
        lambda size: {
            "banned": scattered(torch.randint(size(18), (size(16),))),
            "users": scattered(torch.randint(size(18), (size(26),))),
            "amounts": torch.rand(size(26)),
        },
        {EAGER: lambda banned, users, amounts: amounts[torch.isin(users, banned, invert=True)]},
    ),
    Job(
        "join_with_repeats",
        "Join where an id has four matches",
        lambda size: {
            "orders": {"part": scattered(torch.randint(size(18), (size(24),))), "count": torch.rand(size(24))},
            "offers": {"part": scattered(torch.randint(size(18), (size(20),))), "price": torch.rand(size(20))},
        },
        {EAGER: join_with_repeats},
    ),
    Job(
        "spread_by_two_keys",
        "Mean and variance by shop and day",
        lambda size: {
            "t": {
                "shop": torch.randint(size(10), (size(26),), dtype=torch.int32),
                "day": torch.randint(365, (size(26),), dtype=torch.int32),
                "sold": torch.rand(size(26)),
            }
        },
        {EAGER: spread_by_two_keys},
    ),
    Job(
        "latest_by_user",
        "The latest event of a million ids",
        lambda size: {
            "events": {
                "user": scattered(torch.randint(size(20), (size(25),))),
                "time": torch.randperm(size(25)),
                "value": torch.rand(size(25)),
            }
        },
        {EAGER: latest_by_user},
    ),
    Job(
        "encode_ids",
        "Number 65,536 scattered ids",
        lambda size: {"keys": scattered(torch.randint(size(16), (size(26),)))},
        {EAGER: lambda keys: keys.unique(return_inverse=True)[::-1]},
    ),
    Job(
        "tpch_q1",
        "TPC-H's first query",
        lambda size: line_items(size(26)),
        {EAGER: pricing_report, COMPILED: compiled(pricing_report)},
        (15, COMPILED),
    ),
    Job(
        "tpch_q6",
        "TPC-H's sixth query",
        lambda size: line_items(size(26), "day", "qty", "price", "off"),
        both(revenue),
        (1.05, COMPILED),
    ),
    Job(
        "group_by_text",
        "Least, mean and greatest by 400 names",
        lambda size: {"city": words(size(25), CITIES), "temp": torch.rand(size(25))},
        {EAGER: weather, HASHING: sums_by_text},
        (0.6, HASHING),
        does_less=HASHING,
    ),
    Job(
        "group_by_long_text",
        "The same by 65,536 names that share 40 bytes",
        lambda size: {"city": words(size(23), size(16), prefix=40), "temp": torch.rand(size(23))},
        {EAGER: weather},
        script="group_by_text",
    ),
    Job(
        "word_count",
        "The ten greatest counts of words",
        prose,
        {EAGER: commonest_by_sorting, HASHING: commonest_by_hashing},
        (1.5, HASHING),
    ),
    Job(
        "search_sorted",
        "Search 16 million sorted floats",
        lambda size: {"sorted": torch.rand(size(24)).sort().values, "xs": torch.rand(size(26))},
        {EAGER: lambda **inputs: torch.searchsorted(inputs["sorted"], inputs["xs"])},
        (2, EAGER),
    ),
]
