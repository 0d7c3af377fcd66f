"""Runs the checks, and prints each result beside its target."""

import argparse
import os
import sys
from pathlib import Path

from . import (
    beverloo,
    cores,
    hertz,
    janssen,
    packing,
    plates,
    porosity,
    replay,
    rigs,
    soil,
    truck,
    turnover,
    vehicle,
)
from .bench import Bench

CHECKS = {
    "beverloo": beverloo.check,
    "janssen": janssen.check,
    "packing": packing.check,
    "porosity": porosity.check,
    "turnover-model": turnover.check_model,
    "turnover": turnover.check,
    "cores": cores.check,
    "hertz-impacts": hertz.check_impacts,
    "hertz-bin": hertz.check_bin,
    "hertz-speed": hertz.check_speed,
    "hertz-silo": hertz.check_silo,
    "speed-up": replay.check_speed_up,
    "replay": replay.check,
    "equilibrium": replay.check_equilibrium,
    "replay-cost": replay.check_cost,
    "channels": replay.check_channels,
    "shear": soil.check_shear,
    "glass": hertz.check_glass,
    "sinkage": soil.check_sinkage,
    "wheel": soil.check_wheel,
    "vehicle": vehicle.check,
    "cloth": plates.check_cloth,
    "tyre": plates.check_tyre,
    "tyre-on-soil": plates.check_soil,
    "truck": truck.check,
    "truck-cost": truck.check_cost,
    "blade": rigs.check_blade,
    "repose": rigs.check_repose,
    "shaker": rigs.check_shaker,
}

parser = argparse.ArgumentParser(prog="scripts/validate.sh", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CHECKS)}; default all")
parser.add_argument("--out", type=Path, default=Path("runs/validation"), help="for the runs")
parser.add_argument("--threads", type=int, help="default: one for each core")
parser.add_argument("--resume", action="store_true", help="go on from the runs that are there")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(CHECKS):
    parser.error(f"no check is named {', '.join(sorted(unknown))}; choose from {', '.join(CHECKS)}")

bench = Bench(Path(os.environ["SCREE"]), arguments.out, arguments.threads, arguments.resume)
for name in arguments.names or CHECKS:
    print(f"== {name}", flush=True)
    CHECKS[name](bench)
print(f"{bench.met} targets met, {bench.missed} missed")
sys.exit(1 if bench.missed else 0)
