"""Every bundled core fills and refuels at full size, and no pebble leaves its vessel."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scree_results import Results

from .bench import Bench

CORES = ("htr10", "pbr180k", "gfhr", "htr-pm", "mpbr", "pbmr400")
DRAWN = 300


def outside(walls: dict[str, Any], centers: NDArray[np.float64]) -> int:
    """How many centres are behind a wall. Such a pebble can lie on another and never escape."""
    flat, heights = centers[:, 0] + 1j * centers[:, 1], centers[:, 2]
    behind = np.zeros(len(centers), dtype=bool)
    for name, wall in walls.items():
        if wall["shape"] != "revolved" or name == "guide_ring":
            continue
        turns = np.exp(2j * np.pi * np.arange(wall["copies"]) / wall["copies"])
        distance = np.abs(flat[:, None] - complex(*wall["axis_at"]) * turns).min(axis=1)
        radii, levels = np.array(wall["profile"]).T
        radius = np.interp(heights, levels, radii)
        behind |= distance < radius if name == "center_reflector" else distance > radius
    return int(behind.sum())


def check(bench: Bench) -> None:
    for core in CORES:
        scene = Path("configs") / f"{core}.toml"
        judge(bench, core, bench.run(core, scene, f"stages.refuel.until.removed={DRAWN}"))


def judge(bench: Bench, core: str, folder: Path) -> None:
    with Results(folder) as results:
        summary = results.summary()
        lost = summary["escaped"] + outside(results.scene["walls"], results.frame(-1)["position"])
    found = (
        f"{lost} of {summary['bodies']} lost, {summary['removed']} drawn, worst overlap "
        f"{summary['max_overlap']:.4f}; {summary['time']:.1f} s simulated in "
        f"{summary['timing']['wall_seconds']:.0f} s on {summary['backend']} with "
        f"{summary['threads']} threads, {sum(summary['peak_memory_bytes']) / 1e6:.0f} MB"
    )
    ok = lost == 0 and summary["removed"] == DRAWN and summary["max_overlap"] <= 0.01
    ok &= not any("starved" in said or "speed-up" in said for said in summary["warnings"])
    bench.verdict(core, found, f"none lost, {DRAWN} drawn, under 0.01, not too fast", ok)
