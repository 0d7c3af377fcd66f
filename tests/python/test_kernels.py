"""The CUDA kernels, through NVRTC. No GPU is needed."""

import re
import shutil

import pytest
from compile_kernels import CRATE, MODULES, compile_module, interface, seal, usage_of


def stored(module):
    return (CRATE / "ptx" / f"{module}.ptx").read_text("utf-8")


@pytest.mark.parametrize("module", MODULES)
def test_the_embedded_ptx_is_that_of_the_source(module):
    first_line, ptx = stored(module).split("\n", 1)
    assert first_line == seal(module, ptx), "run .venv/bin/python scripts/compile_kernels.py"


@pytest.fixture
def crate(tmp_path):
    """A copy of the sources that the kernels are made from."""
    for folder in ("gpu-kernels/kernels", "gpu-kernels/src", "solver-core/src"):
        shutil.copytree(CRATE.parent / folder, tmp_path / folder)
    return tmp_path / "gpu-kernels"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_fields_swapped_on_the_host_break_the_seal_and_are_swapped_in_the_kernels(crate):
    def members(crate):
        return next(line for line in interface("search", crate)[0] if "FIELDS_OF_Wall " in line)

    edit(crate / "src/search/walls.rs", "first: u32,\n    end: u32", "end: u32,\n    first: u32")
    assert seal("search", "ret;", crate) != seal("search", "ret;")
    assert "u32 first; u32 end;" in members(CRATE) and "u32 end; u32 first;" in members(crate)


@pytest.mark.parametrize(
    "old, new, claim",
    [
        ("HOST_FIELDS(Row);", "u64 more; HOST_FIELDS(Row);", r"offsetof.Row, start. == 0"),
        ("u32 holder, partner;", "u32 holder, partner, more;", r"sizeof.Ends. == 8"),
    ],
)
def test_a_layout_that_is_not_the_hosts_does_not_compile(crate, old, new, claim):
    edit(crate / "kernels/state.cuh", old, new)
    with pytest.raises(RuntimeError, match=f"{claim} on the host"):
        compile_module("search", crate=crate)


def test_an_edit_of_a_header_or_of_the_ptx_breaks_the_seal(crate):
    sound = seal("search", "ret;")
    assert seal("search", "ret;", crate) == sound
    assert seal("search", "exit;", crate) != sound
    with (crate / "kernels" / "search" / "neighbours.cuh").open("a") as header:
        header.write("constexpr int added = 1;\n")
    assert seal("search", "ret;", crate) != sound


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("module", MODULES)
def test_every_kernel_compiles_without_spills(module, architecture):
    usage = usage_of(module, architecture)
    assert set(usage) == set(re.findall(r"\.entry (\w+)", stored(module)))
    assert {kernel for kernel, needs in usage.items() if needs.spilled_bytes} == set()
    if module.startswith("solver"):
        assert usage["sweep"].stack_bytes == 0


@pytest.mark.parametrize("module", MODULES)
def test_no_atomic_is_on_floating_point_numbers(module):
    atomics = re.findall(r"\s(?:atom|red)\.\S+", stored(module))
    assert atomics and all(re.search(r"\.[bu](32|64)$", atomic) for atomic in atomics)
