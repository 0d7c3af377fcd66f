#!/usr/bin/env python3
"""Compiles the CUDA kernels that have changed to the PTX that Scree embeds.

Run it with .venv/bin/python after any change under gpu-kernels/kernels, or to a struct that they
take from the host. It needs no GPU. With --usage, it also lists their registers and spills.
"""

import ctypes
import hashlib
import importlib.metadata
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from kernel_structs import Host

CRATE = Path(__file__).resolve().parent.parent / "gpu-kernels"
MODULES = (
    "search",
    "solver_f32",
    "solver_f64",
    "collision",
    "shapes",
    "general_f32",
    "general_f64",
)
NVRTC = "nvidia-cuda-nvrtc-cu12"
# A driver compiles PTX for its own GPU, which may be this one or any later one.
OLDEST_GPU = "compute_70"
OPTIONS = ("--std=c++17", "--fmad=false", "--device-as-default-execution-space")
SIZE = r"size_of_(\w+) = (\d+);"


@dataclass(frozen=True)
class Usage:
    """What one kernel needs on one architecture."""

    registers: int
    stack_bytes: int
    spilled_bytes: int


def load_nvrtc() -> ctypes.CDLL:
    """NVRTC from its wheel. It looks its built-ins up by name, so they are loaded first."""
    wheel = importlib.metadata.distribution(NVRTC)
    folder = Path(str(wheel.locate_file("nvidia/cuda_nvrtc/lib")))
    ctypes.CDLL(str(next(folder.glob("libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(folder / "libnvrtc.so.12"))


def compile_module(module: str, *options: str, crate: Path = CRATE) -> tuple[str, str]:
    """The PTX of a module, and the compiler's log."""
    nvrtc, program = load_nvrtc(), ctypes.c_void_p()
    source, (macros, kernels) = crate / "kernels" / f"{module}.cu", interface(module, crate)
    types = sorted({name for parameters in kernels.values() for name, _ in parameters})
    sizes = [f"__device__ u32 size_of_{name} = sizeof({name});" for name in types]
    whole = "\n".join([*macros, f'#include "{source.name}"', *sizes]).encode()
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), whole, b"module", 0, None, None):
        raise RuntimeError(f"NVRTC could not read {source}")

    def text(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.value.decode()

    words = [word.encode() for word in (*OPTIONS, f"-I{source.parent}", *options)]
    failed = nvrtc.nvrtcCompileProgram(program, len(words), (ctypes.c_char_p * len(words))(*words))
    ptx, log = text("PTX"), text("ProgramLog")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if failed or "warning" in log:
        raise RuntimeError(log)
    return ptx, log


def included(source: Path) -> set[Path]:
    """A source file, and all that it includes."""
    names = re.findall(r'^#include "(.+)"', source.read_text("utf-8"), re.MULTILINE)
    return {source}.union(*(included((source.parent / name).resolve()) for name in names))


def sources(module: str, crate: Path) -> list[str]:
    paths = sorted(included(crate.resolve() / "kernels" / f"{module}.cu"))
    return [path.read_text("utf-8") for path in paths]


def interface(module: str, crate: Path) -> tuple[list[str], dict[str, list[tuple[str, str]]]]:
    """The macros of the host's structs, and each kernel's parameters.

    A parameter is the name of its type, or of its elements', and its type as the host calls it.
    """
    real = "f64" if module.endswith("f64") else "f32"
    source, host = "".join(sources(module, crate)), Host(crate.parent, real)

    def parameter(whole: str, name: str) -> tuple[str, str]:
        numbers = {"float": "f32", "double": "f64", "Real": real}
        struct = host.named(name)
        return name, whole.replace(name, struct.name if struct else numbers.get(name, name))

    kernels = re.findall(r"^KERNEL\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)\(([^)]*)", source, re.M)
    return host.macros(source), {
        kernel: [parameter(*it) for it in re.findall(r"((?:Array<)?(\w+)>?) ?\w*(?:,|$)", declared)]
        for kernel, declared in kernels
    }


def seal(module: str, ptx: str, crate: Path = CRATE) -> str:
    """A PTX file's first line, with a digest of its text and of all that it was compiled from.

    NVRTC orders some instructions differently from run to run, so compiling again cannot tell
    whether a file is current.
    """
    texts = sources(module, crate), interface(module, crate)
    inputs = [importlib.metadata.version(NVRTC), OLDEST_GPU, OPTIONS, texts, ptx]
    digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    return f"// module {module}, written by scripts/compile_kernels.py, sha256 {digest}"


def ptx_of(module: str) -> str:
    """What belongs in the module's file under gpu-kernels/ptx.

    Its comments give the stand-in the macros, and each launch the parameters to check.
    """
    ptx, _ = compile_module(module, f"--gpu-architecture={OLDEST_GPU}")
    (macros, kernels), sizes = interface(module, CRATE), dict(re.findall(SIZE, ptx))
    notes = [
        " ".join(["kernel", kernel, *(f"{whole}:{sizes[name]}" for name, whole in parameters)])
        for kernel, parameters in kernels.items()
    ]
    ptx = "".join(f"// {line}\n" for line in macros + notes) + ptx
    return f"{seal(module, ptx)}\n{ptx}"


def usage_of(module: str, architecture: str) -> dict[str, Usage]:
    """Each kernel's needs once it is compiled all the way to machine code."""
    _, log = compile_module(module, f"--gpu-architecture={architecture}", "--ptxas-options=-v")
    pattern = (
        r"entry function '(\w+)'.*?(\d+) bytes stack frame, (\d+) bytes spill stores"
        r".*?Used (\d+) registers"
    )
    # A function that is not inlined is listed by itself, and any kernel might call it.
    called = re.findall(r"properties for _Z\w+\s[^,]*, (\d+) bytes spill stores", log)
    return {
        kernel: Usage(int(registers), int(stack), int(spilled) + sum(map(int, called)))
        for kernel, stack, spilled, registers in re.findall(pattern, log, re.DOTALL)
    }


def main() -> None:
    for module in MODULES:
        path = CRATE / "ptx" / f"{module}.ptx"
        first_line, _, ptx = path.read_text("utf-8").partition("\n")
        if first_line != seal(module, ptx):
            path.write_text(ptx_of(module), "utf-8")
        if "--usage" in sys.argv:
            for kernel, usage in usage_of(module, "sm_90").items():
                print(f"{module:12}{kernel:25} sm_90 {usage}")


if __name__ == "__main__":
    main()
