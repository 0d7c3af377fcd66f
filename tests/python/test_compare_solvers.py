"""The script that races the solvers."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_every_solver_is_raced_under_the_load_and_plotted(tmp_path):
    # In place of the settled bed: the slab on one grain.
    (tmp_path / "bed.csv").write_text("kind,x,y,z,radius\ngrains,0,0,1,1\n")
    (tmp_path / "settled").mkdir()
    (tmp_path / "settled/summary.json").write_text('{"parts": {"slab": {"position": [0, 0, 4]}}}')
    script = [sys.executable, ROOT / "scripts/compare_solvers.py", tmp_path, "--loads", "2e3"]
    printed = subprocess.run(script, check=True, capture_output=True, text=True).stdout
    rows = [row.split(" | ") for row in printed.splitlines()[2:]]
    assert len(rows) == 9 and all(row[2] == "converged" for row in rows)
    plot = (tmp_path / "compaction-2e+03.svg").read_text("utf-8")
    assert all(f"<!-- {row[1]} -->" in plot for row in rows)

    scree = os.environ.get("SCREE", ROOT / "target/release/scree")
    solve = [scree, "fclib", tmp_path / "compaction-2e+03.hdf5", "--output", "-"]
    reactions = subprocess.run(solve, check=True, capture_output=True, text=True).stdout.split()
    assert abs(max(map(float, reactions)) / (2001 * 9.81 * 0.01) - 1) < 1e-5
