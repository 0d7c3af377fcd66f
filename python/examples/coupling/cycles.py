"""Ten cycles of export, transport, burnup and refuelling. It writes to runs/coupled."""

from pathlib import Path

import scree
from transport import transport

POWER, HEAVY_METAL = 0.75, 0.005  # MW in the core, kg in a pebble
DAYS, BINS = 100, range(0, 85, 5)  # a cycle; the edges of the burnup bins, MWd/kg

with scree.Simulation(Path(__file__).with_name("core.toml"), "runs/coupled", force=True) as sim:
    sim.finish_stage()  # fills the core
    vessel, bed = sim.scene()["walls"]["vessel"]["profile"], Path("runs/coupled-bed.h5")
    for _ in range(10):
        sim.export("openmc", bed, universes="burnup", bins=BINS)
        k, ids, shares = transport(bed, vessel, BINS)
        burnup = sim.read("burnup", ids)
        print(f"day {sim.day:3.0f}: k = {k:.3f}, mean burnup {burnup.mean():.1f} MWd/kg")
        sim.write("burnup", ids, burnup + POWER * shares * DAYS / HEAVY_METAL)
        sim.advance(days=DAYS)
    print(f"{sim.summary()['discarded']} spent pebbles were replaced")
    sim.report()
