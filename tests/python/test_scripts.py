"""The Python package in processes of its own: signals, threads, ranks, the GPU and the command."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SCREE
from scenes import REFUELLING, summary_in

ROOT = Path(__file__).parents[2]

#: Open MPI's launcher, set as in tests/common/mod.rs.
TWO_RANKS = shlex.split(
    "mpirun -n 2 --oversubscribe --bind-to none --timeout 100 --allow-run-as-root "
    "--mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl self,vader"
)

OPEN = "import scree\nwith scree.Simulation('scene.toml', 'script', threads=1) as sim:\n"

#: Each rank has a router, but the first one's answer holds, which is the scene's route.
COUPLED = f"""{OPEN}
    sim.route(lambda pebble: scree.DISCARD if scree.rank() else scree.Route("top", wait=1))
    sim.finish_stage()
    sim.set("materials.graphite.friction", 0.5)
    try:
        sim.write("burnup", [1, 999], 5)
    except scree.BadInput:
        sim.advance(removed=5)
    sim.write("temperature", range(80), 900)
    assert sim.particles()["temperature"].sum() + sim.waiting()["temperature"].sum() == 80 * 900
    sim.export("serpent", "bed.pbed")
    sim.write("temperature", range(80), 300)
    sim.run()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    Path("scene.toml").write_text(REFUELLING)


def assert_script_is_command(launcher: list[str], **expected: object) -> None:
    subprocess.run([*launcher, sys.executable, "-c", COUPLED], check=True)
    change = "stages.refuel.set.materials.graphite.friction=0.5"
    run = ["run", "scene.toml", "--out", "command", "--threads", "1", "--set", change]
    subprocess.run([*launcher, SCREE, *run], check=True)
    script, command = summary_in(Path("script")), summary_in(Path("command"))
    assert script["state_hash"] == command["state_hash"]
    assert {key: script[key] for key in expected} == expected
    assert len(Path("bed.pbed").read_text().splitlines()) == 76  # four wait for their day


def test_two_ranks_give_the_commands_bits() -> None:
    assert_script_is_command(TWO_RANKS, ranks=2)


def test_the_gpu_gives_the_commands_bits(monkeypatch: pytest.MonkeyPatch) -> None:
    is_real = os.environ.get("SCREE_TEST_GPU") == "real"
    if not is_real:
        out = SCREE.parents[1] / "tmp" / "stand-in"
        make = ["make", "-j2", "-C", str(ROOT / "gpu-kernels/stand-in"), f"OUT={out}"]
        subprocess.run(make, check=True)
        monkeypatch.setenv("LD_LIBRARY_PATH", str(out / "plain"), prepend=os.pathsep)
        monkeypatch.setenv("SCREE_STAND_IN_DEVICES", "1")
    assert_script_is_command([], backend="cuda" if is_real else "cuda-stand-in")


def test_an_exception_on_one_rank_ends_them_all() -> None:
    script = f"{OPEN}    sim.advance(steps=1 // (1 - scree.rank()))"
    done = subprocess.run([*TWO_RANKS, sys.executable, "-c", script], capture_output=True)
    assert done.returncode == 1 and b"ZeroDivisionError" in done.stderr


#: The thread can only send its signal if the endless call lets go of the GIL.
INTERRUPTED = f"""import os, signal, threading
def interrupt():
    left.wait()
    if scree.rank() == scree.size() - 1:
        os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
left = threading.Event()
threading.Thread(target=interrupt).start()
{OPEN}
    sim.route(lambda pebble: left.set())
    sim.advance(seconds=1e9)
"""


@pytest.mark.parametrize("launcher", [[], TWO_RANKS])
def test_ctrl_c_stops_an_endless_call_and_leaves_a_checkpoint(launcher: list[str]) -> None:
    script = [*launcher, sys.executable, "-c", INTERRUPTED]
    done = subprocess.run(script, capture_output=True, timeout=100)
    assert done.returncode != 0 and b"KeyboardInterrupt" in done.stderr
    summary = summary_in(Path("script"))
    assert summary["checkpoint_step"] == summary["steps"] > 0


def test_the_packages_command_has_the_binarys_statuses() -> None:
    run = [sys.executable, "-m", "scree", "run", "scene.toml", "--out", "out", "--threads", "1"]
    assert subprocess.run([*run, "--set", "seed=x"]).returncode == 2
    endless = ["--set", "stages.refuel.duration=1e9"]
    with subprocess.Popen([*run, *endless], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr and process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 75
    assert summary_in(Path("out"))["reason"] == "signal"


def test_the_reader_of_results_needs_no_compiled_module() -> None:
    script = "import json, sys, scree_results; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    assert "scree_results" in modules and "scree" not in modules
