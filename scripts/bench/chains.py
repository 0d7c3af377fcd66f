"""How the cost of a mechanism grows with the number of its joints."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Figure
from bench.runs import scree

HINGE = "type = 'revolute', axis = [0, 1, 0]"
BALL = "material = 'steel', shape = 'sphere', radius = 0.045,"

#: More keys of each link, and those of each joint.
CHAINS = {
    "ball joints": ("", "type = 'spherical'"),
    "hinges": ("", HINGE),
    "springs and dampers": ("", f"{HINGE}, stiffness = 5, damping = 0.05"),
    "limits": ("", f"{HINGE}, limits = [-0.5, 0.5]"),
    "shapes on a floor": (BALL, "type = 'spherical'"),
}

#: Each run has this many links times steps.
WORK = 100_000
REPEATS = 3


def chain(links: int, body: str, joint: str) -> str:
    """Level links of 0.1 m and 1 kg, with one end held. Those with shapes lie on a floor."""
    lines = [
        "format = 1",
        "materials.steel = { density = 7800, friction = 0.3 }",
        "solver = { step = 0.0002, substeps = 10 }",
        "output = { every = 100, series_every = 100 }",
        "stages = [{ duration = 100 }]",
        "[walls.floor]",
        "material = 'steel'\nshape = 'plane'\npoint = [0, 0, -0.045]\nnormal = [0, 0, 1]",
        "[bodies]",
    ]
    for n in range(links):
        place = f"position = [{0.1 * n + 0.05:.2f}, 0, 0], velocity = [0, 0.1, 0]"
        lines.append(f"b{n} = {{ {body} mass = 1, inertia = [5e-4, 9e-4, 9e-4], {place} }}")
    lines.append("[joints]")
    for n in range(links):
        ends = f"body = 'b{n}'" + (f", to = 'b{n - 1}'" if n else "")
        lines.append(f"j{n} = {{ {joint}, {ends}, at = [{0.1 * n:.1f}, 0, 0] }}")
    return "\n".join(lines)


def seconds(scene: Path, steps: int) -> tuple[float, float]:
    """The processor time of a whole run of one step, and of each further step."""
    first, whole = (
        scree(scene, scene.with_suffix(""), "--max-steps", str(count))[1].cpu_seconds
        for count in (1, steps + 1)
    )
    return first, (whole - first) / steps


def cost(folder: Path) -> Iterator[Figure]:
    for name, keys in CHAINS.items():
        scenes = {links: folder / f"{links}.toml" for links in (100, 1000)}
        for links, scene in scenes.items():
            scene.write_text(chain(links, *keys), "utf-8")
        runs = [[seconds(it, WORK // n) for n, it in scenes.items()] for _ in range(REPEATS)]
        start = statistics.median(long[0] for _, long in runs)
        step = statistics.median(long[1] for _, long in runs)
        ratio = statistics.median(long[1] / short[1] for short, long in runs)
        yield Figure(f"{name}, 1,000 links: start and first step, s", start, most=1)
        yield Figure(f"{name}, 1,000 links: a step, ms", 1000 * step)
        yield Figure(f"{name}: that over a step of 100 links", ratio, most=12)
