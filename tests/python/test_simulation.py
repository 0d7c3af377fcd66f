"""The Python package, within the tests' own process."""

import math
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pytest
import scree
from conftest import command, rows
from scenes import REFUELLING, hash_of_command, refuelling, summary_in
from scree_results import Results


def start(scene: Any = None, out: Path | None = None, **options: Any) -> scree.Simulation:
    return scree.Simulation(scene or refuelling(), out, threads=1, backend="cpu", **options)


@pytest.fixture
def sim() -> Iterator[scree.Simulation]:
    """One that is being refuelled, and has pebbles that wait outside."""
    with start() as simulation:
        simulation.advance(removed=6)
        yield simulation


def test_a_script_leaves_the_commands_results_however_it_divides_the_run(tmp_path: Path) -> None:
    expected = hash_of_command(tmp_path, "--set", "seed=2")
    with start(tmp_path / "scene.toml", tmp_path / "a", overrides={"seed": 2}) as sim:
        for _ in range(10):
            sim.advance(seconds=0.05)
            sim.particles(), sim.summary()
        assert (sim.time, sim.finished) == (0.5, True)
    assert summary_in(tmp_path / "a")["state_hash"] == expected
    for what in ("events", "series", "csv"):
        ours, theirs = (
            command("export", tmp_path / out, "--format", what, "--output", "-").stdout
            for out in ("a", "out")
        )
        assert ours == theirs

    scene = refuelling() | {"seed": np.int64(2), "gravity": np.array([0, 0, -9.81])}
    with start(scene) as sim:
        while not sim.finished:
            sim.advance(steps=1)
        assert sim.summary()["state_hash"] == expected


def test_spans_go_on_after_the_last_stage_and_do_not_drift() -> None:
    with start() as sim:
        sim.finish_stage()
        assert (sim.time, sim.removed) == (0.2, 0)
        for _ in range(10):
            sim.advance(days=0.6)
        assert (sim.day, sim.removed, sim.finished) == (6, 24, True)
        sim.advance(removed=5)
        assert sim.removed == 29 == sim.summary()["removed"]
        before = sim.time
        sim.advance(seconds=0.0123, exact=True)
        assert sim.time == pytest.approx(before + 0.0123, abs=1e-12)
        before = sim.steps
        for _ in range(3):
            sim.advance(seconds=1e-9)
        assert sim.steps == before + 3

        bed, day = sim.particles(), sim.day
        sim.burn(10)
        assert sim.day == day + 10
        assert sim.read("exposure", bed["id"]) == pytest.approx(bed["exposure"] + 20)


@pytest.mark.filterwarnings("ignore::scree.SimulationWarning")
def test_a_replay_is_divided_and_goes_on_like_any_stage() -> None:
    scene = refuelling()
    del scene["outlets"]["discharge"]["wait"]
    scene["stages"][1] = {"name": "refuel", "until": {"removed": 160}}
    scene["stages"].append({"fast_forward": "refuel", "until": {"day": 100}})
    with start(scene) as whole, start(scene) as divided:
        whole.run()
        for _ in range(10):
            divided.advance(days=10)
        assert (divided.day, divided.finished) == (100, True)
        assert divided.summary()["state_hash"] == whole.summary()["state_hash"]

        with pytest.raises(scree.BadInput, match="fill"):
            divided.set("stages.3", {"fast_forward": "fill", "until": {"days": 1}})
        divided.write("burnup", range(80), range(80))
        divided.advance(days=50)
        assert (divided.day, divided.summary()["replayed"]) == (150, 440)
        assert list(divided.read("burnup", range(80))) == list(range(80))


def test_the_arrays_are_those_of_the_frame(tmp_path: Path) -> None:
    with start(out=tmp_path) as sim:
        sim.run()
        bed = sim.particles()
        assert list(sim.particles("passes")) == ["id", "passes"]
    with Results(tmp_path) as results:
        frame, kinds = results.frame(-1), np.array(results.names["kinds"])
    assert np.array_equal(bed.pop("kind"), kinds[frame.pop("kind")])
    assert bed.pop("mass") == pytest.approx(1750 * 4 / 3 * math.pi * frame["radius"] ** 3)
    assert bed.keys() == frame.keys()
    for name, values in bed.items():
        assert np.array_equal(values.astype(frame[name].dtype), frame[name]), name
    assert bed["id"].dtype == bed["passes"].dtype == np.int64 and bed["passes"].any()


def test_what_is_written_stays_with_its_pebble_also_outside(sim: scree.Simulation) -> None:
    inside, outside = sim.particles(), sim.waiting()
    assert len(outside["id"]) == 4 and set(outside["passes"]) == {1} and "position" not in outside
    ids = np.concatenate([outside["id"], inside["id"]])[::-1]
    assert sorted(ids) == list(range(80))
    sim.write("burnup", ids, 0.5 * ids)
    sim.write("temperature", outside["id"].astype(float), 900)
    sim.advance(days=3)
    assert np.array_equal(sim.read("burnup", ids), 0.5 * ids)
    assert sim.read("temperature", outside["id"][0]) == 900
    events = sim.events()
    assert set(outside["id"]) <= set(events["id"][events["place"] == "top"])
    assert np.array_equal(events["burnup"], 0.5 * events["id"])
    assert (events["event"] == "outlet").sum() == 12
    assert events["position"].shape == (len(events["id"]), 3)


def test_forces_and_velocities_act_as_newton_says() -> None:
    scene = {
        "format": 1,
        "gravity": (0, 0, 0),
        "materials": {"m": {"density": 1000, "friction": 0}},
        "particles": {"a": {"material": "m", "radius": 0.1, "positions": 5 * np.eye(3)}},
        "stages": [{"duration": 0.1}],
    }
    with start(scene) as sim:
        forces = np.arange(6.0).reshape(3, 2).T  # not contiguous
        sim.apply_forces([2, 0], forces)
        sim.write("velocity", 1, [0, 1, 0])
        sim.advance(seconds=0.5, exact=True)
        gained = 0.5 * forces / (1000 * 4 / 3 * math.pi * 0.1**3)
        expected = np.array([gained[1], [0, 1, 0], gained[0]])
        assert sim.particles()["velocity"] == pytest.approx(expected, rel=1e-5)
        sim.apply_forces([0, 2], 0)
        sim.advance(seconds=0.5)
        assert sim.particles()["velocity"] == pytest.approx(expected, rel=1e-5)


def test_a_controller_drives_a_motor_and_reads_its_joint() -> None:
    scene = {
        "format": 1,
        "bodies": {"cart": {"mass": 2, "inertia": [1, 1, 1]}},
        "joints": {
            "rail": {"type": "prismatic", "body": "cart", "at": [0, 0, 0], "axis": [1, 0, 0]}
        },
        "motors": {"push": {"joint": "rail", "force": 0}},
        "stages": [{"duration": 10}],
    }
    with start(scene) as sim:
        speed = 0.0
        for _ in range(20):
            sim.drive("push", 10 * (1 - sim.joint("rail").speed))
            sim.advance(seconds=0.01, exact=True)
            speed += 0.01 * 10 * (1 - speed) / 2
        joint, body = sim.joint("rail"), sim.body("cart")
        assert joint.speed == pytest.approx(speed) == body.velocity[0]
        assert joint.force[2] == pytest.approx(2 * 9.81)
        assert body.position[0] == pytest.approx(joint.coordinate)
        assert list(body.orientation) == [1, 0, 0, 0]
        with pytest.raises(scree.BadInput, match="nan|NaN"):
            sim.drive("push", math.nan)


def test_a_change_is_that_of_a_stage_and_a_resume_keeps_it(tmp_path: Path) -> None:
    table = {"r": [0, 0.2], "z": [0], "values": np.array([[0.1, 0.5]])}
    by_stage = (
        "stages.refuel.set={ outlets.discharge.rate = 90, coolant.drag_z = -900, "
        "materials.graphite.friction = { r = [0, 0.2], z = [0], values = [[0.1, 0.5]] } }"
    )
    expected = hash_of_command(tmp_path, "--set", by_stage)
    with start(tmp_path / "scene.toml", tmp_path / "a") as sim:
        sim.finish_stage()
        sim.set("outlets.discharge.rate", 90)
        sim.set({"coolant.drag_z": -900, "materials.graphite.friction": table})
        assert sim.scene()["outlets"]["discharge"]["rate"] == 90
        sim.advance(steps=3)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with start(tmp_path / "scene.toml", tmp_path / "a", resume=True) as sim:
        sim.run()
        assert sim.summary()["state_hash"] == expected
    resume = ["--resume", "--backend", "cpu"]
    command("run", tmp_path / "scene.toml", "--out", tmp_path / "b", *resume)
    assert summary_in(tmp_path / "b")["state_hash"] == expected


def test_a_router_returns_replaces_delays_and_discards() -> None:
    ways = ["side", scree.Route("top", replace="moderator"), scree.Route("side", wait=99)]
    ways += [scree.DISCARD, None]
    asked: list[int] = []

    def router(pebble: dict[str, Any]) -> Any:
        assert (pebble["place"], pebble["temperature"]) == ("discharge", 300)
        assert pebble["position"][2] < 0.15
        asked.append(pebble["id"])
        return ways[len(asked) - 1] if len(asked) <= len(ways) else scree.DISCARD

    side = {"shape": "cylinder", "radius": 0.15, "z": [0.7, 0.8]}
    with start(overrides={"inlets.side.region": side}) as sim:
        sim.route(router)
        sim.advance(removed=10)
        events = sim.events()
        entered = events["event"] == "inlet"
        entries = dict(zip(events["id"][entered], events["place"][entered], strict=True))
        assert entries == {asked[0]: "side", 80: "top", asked[4]: "top"}
        assert sim.read("kind", 80) == "moderator"
        assert list(sim.waiting()["id"]) == [asked[2]]
        assert sim.summary()["discarded"] == 7
        sim.route(None)
        sim.advance(removed=3)
        assert (len(asked), sim.summary()["discarded"]) == (10, 7)


@pytest.mark.parametrize(
    "router, error, text",
    [
        (lambda sim, pebble: pebble["burnp"], KeyError, "burnp"),
        (lambda sim, pebble: "tpo", scree.BadInput, "no inlet named `tpo`"),
        (lambda sim, pebble: True, scree.BadInput, "returned True"),
        (lambda sim, pebble: scree.Route("top", wait=math.nan), scree.BadInput, "NaN days"),
        (lambda sim, pebble: sim.time, scree.Failed, "busy"),
    ],
)
def test_a_router_that_fails_loses_no_pebble(
    sim: scree.Simulation, router: Callable[..., Any], error: type[Exception], text: str
) -> None:
    sim.route(lambda pebble: router(sim, pebble))
    with pytest.raises(error, match=text):
        sim.advance(removed=5)
    [unrouted] = sim.events()["id"][sim.events()["event"] == "outlet"]
    assert unrouted in sim.waiting()["id"]
    sim.route(lambda pebble: "top")
    sim.advance(steps=2)
    assert unrouted in sim.particles()["id"]
    assert len(sim.particles()["id"]) + len(sim.waiting()["id"]) == 80


BAD_CALLS: list[tuple[Callable[[scree.Simulation], Any], str]] = [
    (lambda sim: sim.write("burnup", [1, 999], [5, 5]), "no particle with the id 999"),
    (lambda sim: sim.write("burnup", [1, -1], [5, 5]), "no particle with the id -1"),
    (lambda sim: sim.write("burnup", [1.5], [5]), "no particle with the id 1.5"),
    (lambda sim: sim.write("burnup", [math.nan], [5]), "no particle with the id nan"),
    (lambda sim: sim.write("burnup", [True, False], [5, 5]), "not a mask"),
    (lambda sim: sim.write("burnup", [1, 1], [5, 6]), "twice"),
    (lambda sim: sim.write("burnup", [1, 2], [5, 6, 7]), r"shape \(2,\) .* not \(3,\)"),
    (lambda sim: sim.write("burnup", [1, 2], []), r"shape \(2,\) .* not \(0,\)"),
    (lambda sim: sim.write("burnup", [1, 2], [5, math.nan]), "NaN"),
    (lambda sim: sim.write("burnup", [1, 2], [5, None]), "real numbers"),
    (lambda sim: sim.write("burnup", [1, 2], np.ma.masked_less([5, 6], 6)), "masked"),
    (lambda sim: sim.write("spin", [1, 2], np.ones((3, 2))), r"shape \(2, 3\)"),
    (lambda sim: sim.write("spin", [1, 2], [[1, 2, 3], [4]]), "one shape"),
    (lambda sim: sim.write("position", [1], [[0, 0, 0]]), "can only be read"),
    (lambda sim: sim.write("velocity", sim.waiting()["id"], 0), "waiting outside"),
    (lambda sim: sim.read("burnp", [1]), "no array `burnp`"),
    (lambda sim: sim.apply_forces([1, 2, 3], [0, 0, 1]), r"shape \(3, 3\)"),
    (lambda sim: sim.apply_forces([1], [[0, 0, math.inf]]), "inf"),
    (lambda sim: sim.set("materials.graphite.density", 9), "density` cannot change"),
    (lambda sim: sim.set({"gravity": [0, 0, -1], "seed": 3}), "`seed` cannot change"),
    (lambda sim: sim.set("outlets.discharge.rate", math.nan), "finite"),
    (lambda sim: sim.set("outlets.discharge.rate", None), "NoneType"),
    (lambda sim: sim.set("outlets.dischrage.rate", 5), "did you mean `discharge`"),
    (lambda sim: sim.set("stages.refuel.duration", 5), "has begun"),
    (lambda sim: sim.advance(), "one of seconds="),
    (lambda sim: sim.advance(seconds=1, days=1), "one of seconds="),
    (lambda sim: sim.advance(seconds=math.nan), "seconds=nan"),
    (lambda sim: sim.advance(removed=-1), "removed=-1"),
    (lambda sim: sim.advance(steps=1.5), "whole number"),
    (lambda sim: sim.advance(days=1, exact=True), "in seconds"),
    (lambda sim: sim.burn(-1), "-1 days"),
    (lambda sim: sim.route("top"), "must be a function"),
    (lambda sim: sim.drive("axle", 1), "`axle`"),
    (lambda sim: sim.joint("axle"), "no joint named `axle`"),
    (lambda sim: sim.export("csv", "bed.csv"), "give `out`"),
]


def test_bad_input_names_its_cause_and_changes_nothing(sim: scree.Simulation) -> None:
    scene = sim.scene()
    for call, cause in BAD_CALLS:
        with pytest.raises(ValueError, match=cause) as raised:
            call(sim)
        assert isinstance(raised.value, scree.BadInput)
    assert sim.scene() == scene
    sim.run()
    with start() as undisturbed:
        undisturbed.run()
        assert sim.summary()["state_hash"] == undisturbed.summary()["state_hash"]


def test_a_bad_scene_or_folder_is_refused(tmp_path: Path) -> None:
    endless: dict[str, Any] = {}
    endless["walls"] = endless
    for scene, cause in [
        (tmp_path / "none.toml", "none.toml"),
        (refuelling() | {"gravty": [0, 0, 0]}, "did you mean `gravity`"),
        (refuelling() | {"fields": {"a": {1, 2}}}, "`fields.a` is of the type set"),
        (refuelling() | {"fields": {1: 2}}, "the key 1"),
        (endless, "nested too deeply"),
    ]:
        with pytest.raises(scree.BadInput, match=cause):
            start(scene, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with start(out=tmp_path / "out") as sim:
        sim.advance(steps=1)
    with pytest.raises(scree.Failed, match="closed"):
        sim.advance(steps=1)
    with pytest.raises(scree.BadInput, match="holds results"):
        start(out=tmp_path / "out")
    assert summary_in(tmp_path / "out")["steps"] == 1


def test_names_stay_text() -> None:
    name = "a.b = \"c\" \\ [d] # 'é'"
    scene = refuelling()
    scene["particles"] = {name: scene["particles"]["fuel"]}
    with start(scene) as sim:
        assert set(sim.particles()["kind"]) == {name} == set(sim.scene()["particles"])


def test_a_jam_stalls_and_a_lost_pebble_warns() -> None:
    far = {"shape": "box", "min": [5, 5, 5], "max": [6, 6, 6]}
    few = {"particles.fuel.count": 1, "particles.moderator.count": 1}
    with start(overrides=few | {"outlets.discharge.region": far}) as sim:
        with pytest.raises(scree.Stalled, match="outlet"):
            sim.advance(removed=1)
        sim.set("gravity", [0, 0, 5000])
        with pytest.warns(scree.SimulationWarning) as warned:
            sim.advance(seconds=1)
        assert any("escaped" in str(warning.message) for warning in warned)


@pytest.mark.filterwarnings("ignore::scree.SimulationWarning")
def test_exports_have_what_was_written_and_an_exception_leaves_a_checkpoint(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(tmp_path)
    Path("scene.toml").write_text(REFUELLING)
    Path("elsewhere").mkdir()
    with pytest.raises(ZeroDivisionError), start("scene.toml", Path("out")) as sim:
        monkeypatch.chdir("elsewhere")
        sim.set("inlets.top.rate", 10)
        sim.run()
        # Those that only lack room belong to the core, and those that serve their day do not.
        assert sim.summary()["held"] == 4 and sim.summary()["waiting"] > 0
        for burnup in (10, 30):
            sim.write("burnup", range(80), burnup)
            sim.export("openmc", "-bed.h5", universes="burnup", bins=[0, 20, 40], table="ids.csv")
            with h5py.File("-bed.h5") as bed:
                assert list(bed["burnup"]) == [burnup] * 76
            universes = {row["universe"] for row in rows(Path("ids.csv").read_text())}
            assert universes == {f"{kind}_b{burnup // 20}" for kind in ("fuel", "moderator")}
        with pytest.raises(scree.BadInput, match="serpant"):
            sim.export("serpant", "bed")
        sim.report()
        sim.advance(steps=2)
        sim.write("temperature", range(80), 1 / (sim.steps - sim.steps))
    assert (tmp_path / "out/report.html").exists()
    with start(tmp_path / "scene.toml", tmp_path / "out", resume=True) as sim:
        assert sim.time > 0.5 and set(sim.read("burnup", range(80))) == {30}
