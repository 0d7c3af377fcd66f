"""Runs the benchmarks that are named, and prints each figure beside its target."""

import argparse
import tempfile
from pathlib import Path

from bench import accuracy, boxes, chains, plates, scaling, stepwise, sweep
from bench.peers import compare

PARTS = {
    **compare.PARTS,
    "boxes": boxes.against_chrono,
    "chains": chains.cost,
    "plates": plates.against_chrono,
    "flow": accuracy.flow,
    "column": accuracy.column,
    "sweep": sweep.per_contact,
    "phases": sweep.phases,
    "threads": scaling.threads,
    "python": stepwise.against_command,
    "size": scaling.size,
    "ranks": scaling.ranks,
    "seams": accuracy.seams,
    "memory": scaling.memory,
    "ten-million": scaling.ten_million,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    names = parser.parse_args().parts or list(PARTS)
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for name in names:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            for figure in PARTS[name](Path(folder)):
                print(figure, flush=True)


main()
