"""Every version of the reader must open the results in `tests/format-1`."""

from pathlib import Path

import numpy as np
from conftest import rows
from scree_results import Results

STORED = Path(__file__).parents[1] / "format-1"


def expected(name: str, column: str) -> list[float]:
    table = rows((STORED / "expected" / f"{name}.csv").read_text("utf-8"))
    return [float(row[column]) for row in table]


def test_the_reader_gives_what_the_first_version_exported() -> None:
    with Results(STORED / "out") as results:
        assert [len(frame["id"]) for frame in results] == results.frames["bodies"].tolist()
        assert results.summary()["frames"] == len(results) == 5
        assert results.scene["materials"]["clay"]["stiffness"] == 2e4
        for number in (1, 4):
            frame, name = results.frame(number), f"frame-{number}"
            assert frame["position"][:, 2].tolist() == expected(name, "z")
            assert frame["orientation"][:, 3].tolist() == expected(name, "qz")
            for column in ("id", "radius", "passes", "exposure", "wear"):
                assert frame[column].tolist() == expected(name, column)
        assert np.isnan(results.work()["walls"]).tolist() == [True] * len(results.series())
        pad = results.wall_loads()["force"][:, results.names["walls"].index("pad")]
        assert pad[:, 2].tolist() == expected("series", "force_z.pad")
        assert results.series()["time"].tolist() == expected("series", "time")
        assert results.joint("axle")["motor"].tolist() == expected("series", "motor.axle")
        assert results.part("tray")["spin"][:, 2].tolist() == expected("series", "wz.tray")
        assert results.poses()["spin"][-1, 0, 2] == expected("series", "wz.tray")[-1]
        assert results.events()["id"].tolist() == expected("events", "id")
