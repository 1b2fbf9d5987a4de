"""The ways in which one program is run: devices, fusion, tunings and schedules."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random

# Values that give small inputs many tiles, and that move them across the thresholds between algorithms.
CPU_TUNINGS = {"chunk": [1, 7, 50, 100, 1000], "looping_chunk": [1, 3, 64], "lanes": [1, 2, 7, 16]}
GPU_TUNINGS = {
    "threads": [32, 64, 96],
    "bytes_per_thread": [4, 16, 32],
    "reduce_waves": [1, 2],
    "map_waves": [1, 2],
    "scan_threads": [32, 64],
    "scan_bytes_per_thread": [16, 64, 100],
    "scan_tile_items": [1, 100],
    "scan_run_bytes": [4, 16, 64],
    "row_threads": [32, 64],
    "row_waves": [1, 2, 5],
    "least_row_share_of_waves": [1, 30, 200],
    "row_bytes_per_thread": [8, 32],
    "team_depth": [1, 2, 3],
    "team_items": [1, 2, 5],
    "least_row_share": [1, 50, 200],
    "longest_uncut_row": [1, 40, 300],
    "max_items_per_thread": [1, 3, 4, 8, 8],
    "atomic_table_bytes": [16, 256, 4096],
    "radix_least_items": [1, 100, 1000],
    "radix_large_bytes": [0, 4096],
    "radix_threads": [256, 288],
    "radix_bytes_per_thread": [8, 24],
    "radix_large_threads": [256, 320],
    "radix_large_bytes_per_thread": [16, 40],
    "radix_window": [1, 3],
    "merge_threads": [32, 64],
    "merge_bytes_per_thread": [8, 24, 40],
    "merge_searching_tiles": [0, 4],
    "row_sort_threads": [32, 64],
    "row_sort_bytes_per_thread": [8, 24, 40],
    "row_sort_waves": [1, 2],
}
PTX_SHARE = 0.1


@dataclass(frozen=True)
class Setting:
    device: str  # Or "ptx", to compile and no more.
    flags: tuple[str, ...] = ()

    def command(self, script: str) -> list[str]:
        if self.device == "ptx":
            return ["compile", script, "--emit=ptx", *self.flags]
        return ["run", script, "--json", f"--device={self.device}", *self.flags]


def _setting(rng: Random, device: str, known: set[str], *flags: str) -> Setting:
    share = rng.choice([0, 0, 0.8] if device == "gpu" else [0, 0.5, 0.9, 0.9, 1])
    tunings = CPU_TUNINGS if device == "cpu" else GPU_TUNINGS
    values = {name: rng.choice(choices) for name, choices in tunings.items() if rng.random() < share}
    chosen = [f"--tune={name}={value}" for name, value in values.items() if name in known]
    schedule = [f"--seed={rng.randrange(1000)}"] if device == "sim" else []
    return Setting(device, (*flags, *schedule, *chosen))


def settings(seed: str, devices: list[str], known: set[str]) -> list[Setting]:
    """Fused on each device and unfused on one. Now and then, compiled for a GPU that is not there.

    Only the `known` tunings are passed, so that a fault can be traced through older builds.
    """
    rng = Random(seed)
    chosen = [_setting(Random(seed + device), device, known) for device in devices]
    chosen.append(_setting(rng, rng.choice(devices), known, "--no-fuse"))
    if "gpu" not in devices and rng.random() < PTX_SHARE:
        chosen.append(Setting("ptx"))
    return chosen
