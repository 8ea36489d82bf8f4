"""Finds the peers that are installed, builds their runners, and gives each its own form of a kernel."""

import os
import platform
import shutil
import subprocess
import sys
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from workload import FIRST_BINDING, Kernel

RUNNERS = Path(__file__).resolve().parent / "runners"
# A conda environment with a newer lavapipe and ISPC; see README.md.
PREFIX = Path(os.environ.get("PEERS", Path.home() / ".cache/treadle-peers"))


@dataclass
class Peer:
    name: str
    runner: Path
    code_for: Callable[[Kernel], Path | None]  # None where the peer has no form of the kernel
    environment: dict[str, str] = field(default_factory=dict)

    def time(self, *task: object) -> float | None:
        """Milliseconds a dispatch. A peer that crashes on one kernel is reported, and left out of that row."""
        words = [str(word) for word in (self.runner, *task)]
        done = subprocess.run(words, capture_output=True, text=True, env=os.environ | self.environment)
        if done.returncode:
            print(f"{self.name} failed on {task[0]} with status {done.returncode} {done.stderr}", file=sys.stderr)
        return None if done.returncode else float(done.stdout)


def run(*command: object, environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | (environment or {}))
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}failed: {' '.join(words)}")
    return done.stdout


def build_runner(name: str, scratch: Path, *flags: object) -> Path:
    run("cc", "-O2", RUNNERS / "main.c", RUNNERS / f"{name}.c", "-o", scratch / name, *flags, "-lm")
    return scratch / name


def pack_as_direct3d(path: Path) -> None:
    """glslang pads a structured buffer's elements as std430 does. Rewrites the offsets and strides to pack tightly."""
    op_int, op_float, op_vector, op_runtime_array, op_struct = 21, 22, 23, 29, 30
    op_decorate, op_member_decorate = 71, 72
    array_stride, offset = 6, 35
    words = array("I", path.read_bytes())
    types, stride_places, offset_places = {}, {}, {}
    place = 5
    while place < len(words):
        opcode, length = words[place] & 0xFFFF, words[place] >> 16
        if op_int <= opcode <= op_struct:
            types[words[place + 1]] = opcode, words[place + 2 : place + length]
        elif opcode == op_decorate and words[place + 2] == array_stride:
            stride_places[words[place + 1]] = place + 3
        elif opcode == op_member_decorate and words[place + 3] == offset:
            offset_places[words[place + 1], words[place + 2]] = place + 4
        place += length

    def pack(type_id: int) -> int:
        opcode, operands = types[type_id]
        if opcode in (op_int, op_float):
            return operands[0] // 8
        if opcode == op_vector:
            return pack(operands[0]) * operands[1]
        if opcode != op_struct:
            sys.exit(f"{path.stem}: an array or a matrix inside a buffer's element cannot be repacked")
        size = 0
        for index, member in enumerate(operands):
            words[offset_places[type_id, index]] = size
            size += pack(member)
        return size

    for type_id, (opcode, operands) in types.items():
        if opcode == op_runtime_array:
            words[stride_places[type_id]] = pack(operands[0])
    path.write_bytes(words.tobytes())


def find_lavapipes(scratch: Path) -> list[Peer]:
    """They run glslang's SPIR-V, so that treadle's front end has no part in their time or their result."""

    def compile_hlsl(kernel: Kernel) -> Path:
        path = scratch / f"{kernel.name}.spv"
        options = ["--quiet", "-D", "-V", "-S", "comp", "-e", "main", "--hlsl-iomap", "--no-storage-format"]
        shifts = ["--shift-UAV-binding", FIRST_BINDING["u"], "--shift-sampler-binding", FIRST_BINDING["s"]]
        run("glslangValidator", *options, *shifts, "-o", path, kernel.shader)
        pack_as_direct3d(path)
        return path

    def driver_under(prefix: Path) -> Path | None:
        names = [f"lvp_icd.{platform.machine()}.json", "lvp_icd.json"]
        return next((path for name in names if (path := prefix / "share/vulkan/icd.d" / name).exists()), None)

    environments = {}
    if driver := driver_under(Path("/usr")):
        environments["lavapipe"] = {"VK_ICD_FILENAMES": str(driver)}
    if driver := driver_under(PREFIX):
        environments["lavapipe-new"] = {"VK_ICD_FILENAMES": str(driver), "LD_LIBRARY_PATH": str(PREFIX / "lib")}
        if has_avx512():
            environments["lavapipe-512"] = environments["lavapipe-new"] | {"LP_NATIVE_VECTOR_WIDTH": "512"}
    if not environments or not shutil.which("glslangValidator"):
        return []
    runner = build_runner("vulkan", scratch, "-lvulkan")
    return [Peer(name, runner, compile_hlsl, environment) for name, environment in environments.items()]


def has_avx512() -> bool:
    return "avx512vl" in Path("/proc/cpuinfo").read_text()


def twin_in(path: Path, marker: str) -> Callable[[Kernel], Path | None]:
    return lambda kernel: path if marker.format(kernel.name) in path.read_text() else None


def find_peers(folder: Path, scratch: Path) -> list[Peer]:
    peers = find_lavapipes(scratch)
    opencl_twins, ispc_twins = folder / "twins.cl", folder / "twins.ispc"
    if opencl_twins.exists() and Path("/etc/OpenCL/vendors/pocl.icd").exists() and Path("/usr/include/CL").exists():
        peers.append(Peer("pocl", build_runner("opencl", scratch, "-lOpenCL"), twin_in(opencl_twins, "K_{}\n")))
    ispc = shutil.which("ispc", path=f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if ispc_twins.exists() and ispc and has_avx512():
        run(ispc, "-O3", "--pic", "--target=avx512skx-i32x16", ispc_twins, "-o", scratch / "twins.o")
        runner = build_runner("ispc", scratch, scratch / "twins.o", "-fopenmp", "-rdynamic", "-ldl")
        peers.append(Peer("ispc", runner, twin_in(ispc_twins, "ENTRY({},"), {"OMP_PROC_BIND": "true"}))
    return peers
