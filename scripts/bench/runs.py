"""Runs programs, and takes their time and memory from the operating system."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONFIGS = Path(__file__).resolve().parents[2] / "configs"


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    #: Of the largest process.
    peak_bytes: int
    output: str


def measure(command: list[str], folder: Path | None = None) -> Usage:
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    environment = {**os.environ, **allowed, "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{output[-2000:]}")
    return Usage(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss, output)


def launcher(ranks: int) -> list[str]:
    return ["mpirun", "--oversubscribe", "-n", str(ranks)] if ranks > 1 else []


def scree(
    scene: Path, out: Path, *options: str, threads: int = 1, ranks: int = 1, program: str = "SCREE"
) -> tuple[dict[str, Any], Usage]:
    """Runs a scene on the CPU, with the program that a variable of the environment names.

    Returns its summary too.
    """
    command = [*launcher(ranks), os.environ[program], "run", str(scene), "--out", str(out)]
    start = [] if "--resume" in options else ["--force"]
    usage = measure([*command, "--backend", "cpu", "--threads", str(threads), *start, *options])
    return json.loads((out / "summary.json").read_text("utf-8")), usage
