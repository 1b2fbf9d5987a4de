"""The ways in which one program is run: devices, fusion, tunings and schedules."""

from __future__ import annotations

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

# Values that give small inputs many tiles, and that move them across the thresholds between algorithms.
CPU_TUNINGS = {
    "chunk": [1, 7, 50, 100, 1000],
    "looping_chunk": [1, 3, 64],
    "batch": [1, 9, 40, 100],
    "claim_batch": [1, 3],
    "lanes": [1, 2, 7, 16],
    "loop_lanes": [1, 4, 7, 64],
    "turned_rows": [1, 3, 8],
    "turned_lanes": [1, 3, 8],
}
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
    "unrolled_cost": [1, 100, 400],
    "prefetch_bytes": [0, 4096],
    "atomic_table_bytes": [16, 256, 4096],
    "radix_least_items": [1, 100, 1000],
    "radix_large_bytes": [0, 4096],
    "radix_threads": [256, 288],
    "radix_bytes_per_thread": [8, 24],
    "radix_large_threads": [256, 320],
    "radix_large_bytes_per_thread": [16, 40],
    "finish_threads": [32, 96],
    "finish_bytes_per_thread": [24, 64],
    "thin_tiles": [0, 2],
    "expanded_depth": [1, 3],
    "radix_window": [1, 3],
    "merge_threads": [32, 64],
    "merge_bytes_per_thread": [8, 24, 40],
    "merge_searching_tiles": [0, 4],
    "row_sort_threads": [32, 64],
    "row_sort_bytes_per_thread": [8, 24, 40],
    "row_sort_waves": [1, 2],
    "team_block": [64, 128],
    "small_team_block": [32, 64],
    "streaming_team": [32, 64],
    "fewest_team": [1, 2, 8],
    "held_bytes": [8, 32],
    "team_bytes": [8, 16],
    "team_scan_bytes": [8, 16],
    "most_team_items": [1, 3, 8],
    "looping_team_items": [1, 2],
    "team_rounds": [1, 3],
    "team_prefetch_items": [0, 1],
    "crew_blocks": [1, 3],
    "laborious_waves": [1, 2],
    "patch_step_cost": [200],
    "least_patches": [1, 1, 40],
    "patch_stacking": [0, 1, 3],
    "window_columns": [1, 3],
    "window_rows": [1, 3],
    "patch_rows": [1, 3],
    "product_rows": [1, 3],
    "product_columns": [1, 2, 3],
    "product_lane_stacking": [0, 1, 5],
    "table_rows": [1, 3],
    "turned_bytes_per_thread": [16, 64],
    "patch_state_bytes": [8, 64],
}
PTX_SHARE = 0.1
UNFUSED_SHARE = 0.2  # Of the programs that run only once.

Device = Literal["cpu", "sim", "gpu"]


@dataclass(frozen=True)
class Setting:
    device: Device | Literal["ptx"]  # For "ptx", a script is compiled and no more.
    fuse: bool = True
    tunings: tuple[tuple[str, int], ...] = ()
    seed: int = 0  # Of the simulator's schedule.

    def command(self, script: str) -> list[str]:
        """The arguments that make `pipec` do the same."""
        if self.device == "ptx":
            return ["compile", script, "--emit=ptx"]
        flags = [] if self.fuse else ["--no-fuse"]
        flags += [f"--seed={self.seed}"] if self.seed else []
        flags += [f"--tune={name}={value}" for name, value in self.tunings]
        return ["run", script, "--json", f"--device={self.device}", *flags]

    def __str__(self) -> str:
        return self.device + ("" if self.fuse else " unfused") + (" retuned" if self.tunings else "")


def _setting(rng: Random, device: Device, real_tiles: bool) -> Setting:
    share = 0 if real_tiles else rng.choice([0, 0, 0.8] if device == "gpu" else [0, 0.5, 0.9, 0.9, 1])
    choices = CPU_TUNINGS if device == "cpu" else GPU_TUNINGS
    tunings = tuple((name, rng.choice(values)) for name, values in choices.items() if rng.random() < share)
    return Setting(device, tunings=tunings, seed=rng.randrange(1000) if device == "sim" else 0)


def settings(seed: str, devices: list[Device], real_tiles: bool, once: bool) -> list[Setting]:
    """Fused on each device and unfused on one. Now and then, compiled for a GPU that is not there."""
    rng = Random(seed)
    fused = [_setting(Random(seed + device), device, real_tiles) for device in devices]
    unfused = replace(_setting(rng, rng.choice(devices), real_tiles), fuse=False)
    if once:
        return [unfused if rng.random() < UNFUSED_SHARE else rng.choice(fused)]
    return [*fused, unfused] + [Setting("ptx")] * ("gpu" not in devices and rng.random() < PTX_SHARE)
