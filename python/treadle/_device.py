"""A device, and the short ways to get a shader on one."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._coverage import Coverage, choose_coverage
from ._errors import refusal
from ._reflection import DeviceInfo, Dimension, LineTime
from ._resources import Attribute, Buffer, Sampler, Texture, attribute_of
from ._shader import Counts, Shader, as_counts

if TYPE_CHECKING:
    from typing import Unpack

Path: TypeAlias = str | os.PathLike[str]
Language: TypeAlias = Literal["auto", "hlsl", "fx", "unity", "glsl", "spirv", "bundle"]
Profile: TypeAlias = Literal["d3d11", "gles31", "vulkan"]
Topology: TypeAlias = Literal["points", "lines", "line-strip", "triangles", "triangle-strip"]
Span: TypeAlias = int | tuple[int, int] | None  # one number, or the first and the last
Stage: TypeAlias = Shader | tuple[Shader, str]


class ShaderOptions(TypedDict, total=False):
    defines: Mapping[str, object] | Iterable[str]
    include_folders: Path | Iterable[Path]
    language: Language
    hlsl_2021: bool
    types_16bit: bool


class DeviceOptions(TypedDict, total=False):
    check: bool
    timeout: float | None
    profile: Profile | None
    serial: bool
    trace: Counts | None
    trace_steps: Span
    trace_kernel: str | None
    trace_file: str | None
    trace_lines: Span
    wave_size: int
    workers: int
    checks: Iterable[Literal["overflow"]]
    precision: Literal["full", "low"]
    schedule: int | None
    coverage: Coverage | None
    time_lines: bool


class Options(ShaderOptions, DeviceOptions, total=False):
    pass


def _ends(span: Span) -> tuple[int, int]:
    return span if isinstance(span, tuple) else (span or 0, span or 0)


def _spell_define(name: str, value: object) -> str:
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


class Device:
    """Where shaders run: "cpu", "vulkan", "vulkan:N" or "gles". Its shaders share its buffers and textures.

    `check` runs kernels under the checker, `timeout` is in seconds for each dispatch, `profile` holds kernels to an
    API's minimum limits, `serial` runs one group after another, and `trace` prints the steps of one thread.
    Threads that share a device take turns.
    """

    def __init__(
        self,
        name: str = "cpu",
        *,
        check: bool = False,
        timeout: float | None = None,
        profile: Profile | None = None,
        serial: bool = False,
        trace: Counts | None = None,
        trace_steps: Span = None,
        trace_kernel: str | None = None,
        trace_file: str | None = None,
        trace_lines: Span = None,
        wave_size: int = 0,
        workers: int = 0,
        checks: Iterable[Literal["overflow"]] = (),
        precision: Literal["full", "low"] = "full",
        schedule: int | None = None,
        coverage: Coverage | None = None,
        time_lines: bool = False,
    ) -> None:
        kinds = {checks} if isinstance(checks, str) else set(checks)
        if kinds - {"overflow"} or precision not in ("full", "low"):
            raise refusal("checks takes ['overflow'], and precision 'full' or 'low'")
        modes = bool(kinds), precision == "low", schedule is not None, schedule or 0
        limits = _ends(trace_steps), trace_kernel, trace_file, _ends(trace_lines)
        traced = (*as_counts(0 if trace is None else trace), 0, 0)[:3]
        self._handle = _native.device_create(
            choose_coverage(coverage, name),
            time_lines,
            name,
            timeout or 0,
            profile or "none",
            check,
            serial,
            trace is not None,
            traced,
            wave_size,
            workers,
            *modes,
            *limits,
        )
        self._lock = threading.RLock()
        self.info: DeviceInfo = _native.device_info(self._handle)

    def __repr__(self) -> str:
        return f"<treadle.Device {self.info.name}: {self.info.description}>"

    def load(self, path: Path, **options: Unpack[ShaderOptions]) -> Shader:
        """Compiles a file. Its extension gives the language."""
        return self._create_shader(path, None, **options)

    def compile(self, source: str | bytes, path: Path = "<source>", **options: Unpack[ShaderOptions]) -> Shader:
        """Compiles text or SPIR-V. `path` names it in messages, gives its language, and is where includes start."""
        return self._create_shader(path, source, **options)

    def _create_shader(
        self,
        path: Path,
        source: str | bytes | None,
        *,
        defines: Mapping[str, object] | Iterable[str] = (),
        include_folders: Path | Iterable[Path] = (),
        language: Language = "auto",
        hlsl_2021: bool = False,
        types_16bit: bool = False,
    ) -> Shader:
        if isinstance(defines, Mapping):
            defines = [_spell_define(name, value) for name, value in defines.items()]
        spelled = tuple(map(str.encode, [defines] if isinstance(defines, str) else defines))
        is_one = isinstance(include_folders, str | os.PathLike)
        folders = tuple(map(os.fsencode, [include_folders] if is_one else include_folders))  # type: ignore[arg-type]
        with self._lock:
            handle = _native.shader_create(
                self._handle, os.fsencode(path), source, language, spelled, folders, hlsl_2021, types_16bit
            )
            return Shader(self, handle)

    def buffer(
        self,
        data: ArrayLike | None = None,
        *,
        shape: int | Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        mappable: bool = False,
    ) -> Buffer:
        """A copy of an array; or, from a shape and a dtype, zeros that the checker counts as uninitialised."""
        if (data is None) == (shape is None):
            raise refusal("a buffer is made from either data or a shape")
        if shape is not None:
            return Buffer(self, tuple(np.atleast_1d(shape).tolist()), np.float32 if dtype is None else dtype, mappable)
        array = np.atleast_1d(np.asarray(data, None if dtype is None else np.dtype(dtype).base))
        buffer = Buffer(self, array.shape, array.dtype, mappable)
        buffer.write(array)
        return buffer

    def texture(
        self,
        data: ArrayLike | None = None,
        *,
        shape: Sequence[int] | None = None,
        format: str | None = None,
        dimension: Dimension = "2d",
        mips: int = 1,
        sampler: Sampler | str | None = None,
    ) -> Texture:
        """A copy of an array, with lower levels averaged from it; or zeros, from a shape such as (height, width).

        The format follows the array, or else is "rgba32f". `sampler` is for shaders that take it from the texture.
        """
        if (data is None) == (shape is None):
            raise refusal("a texture is made from either data or a shape")
        return Texture(self, data, None if shape is None else tuple(shape), format, dimension, mips, sampler)

    def draw(
        self,
        target: Texture,
        topology: Topology,
        vertices: int | Buffer,
        *,
        vertex: Stage,
        pixel: Stage,
        instances: int = 1,
        clear: Sequence[float] | None = None,
        depth_test: bool = False,
        blend: Literal["none", "add", "alpha"] = "none",
        vertex_buffer: Buffer | None = None,
        index_buffer: Buffer | None = None,
        attributes: Mapping[str, Buffer | Attribute] | None = None,
    ) -> None:
        """Draws with two stages: each a shader with a function `main`, or a shader and a function's name.

        A Buffer in place of `vertices` holds the vertex count, instance count, first vertex and first instance.
        Each row of `vertex_buffer` holds the vertex shader's inputs, but for those that `attributes` finds elsewhere.
        With `index_buffer`, `vertices` counts indices, and a Buffer has the first index before the first vertex.
        """
        stages = [stage if isinstance(stage, tuple) else (stage, "main") for stage in (vertex, pixel)]
        if target._is_view or any(each.device is not self for each in (target, stages[0][0], stages[1][0])):
            raise refusal("a draw takes a whole texture and two shaders, all of this device")
        if isinstance(vertices, Buffer):
            counts: tuple[int, int, object, int] = (0, 0, vertices._handle, vertices._offset_bytes)
        else:
            counts = (vertices if instances else 0, instances, None, 0)
        indices = Attribute()._view()
        if index_buffer is not None:
            if index_buffer.dtype.kind not in "iu":
                raise refusal(
                    f"indices are integers of 16 or 32 bits, so they cannot be {index_buffer!r}", kind="stride"
                )
            indices = (*Attribute(index_buffer)._view()[:3], index_buffer.dtype.itemsize, None)
        sources = {semantic: attribute_of(source) for semantic, source in (attributes or {}).items()}
        listed = tuple((semantic, source._view(), source.per_instance) for semantic, source in sources.items())
        inputs = Attribute(vertex_buffer)._view(), indices, listed
        color = (0, 0, 0, 0) if clear is None else tuple(clear)
        with self._lock:
            for shader, _ in stages:
                shader._bindings.stage(shader.info.resources)
            first, second = ((shader._handle, entry) for shader, entry in stages)
            _native.draw(
                target._handle, first, second, topology, counts, clear is not None, color, depth_test, blend, *inputs
            )

    def allow(self, kind: str, resource: str | None = None) -> None:
        """Silences the checker's findings of a kind, for one shader variable or for all."""
        with self._lock:
            _native.device_allow(self._handle, kind, resource)

    def line_times(self) -> tuple[LineTime, ...]:
        """With `time_lines`, each line that has code, over every dispatch so far."""
        with self._lock:
            return _native.device_line_times(self._handle)

    def finish(self) -> None:
        """Waits for all work. Reads wait by themselves."""
        with self._lock:
            _native.device_finish(self._handle)

    def cancel(self) -> None:
        """From any thread, stops the dispatch that is running, or else the next one."""
        _native.device_cancel(self._handle)


def devices() -> list[str]:
    """The names worth trying. Opening one tells whether it works, and why not."""
    return _native.device_list()


def _create_shader(device: str | Device, path: Path, source: str | bytes | None, options: Options) -> Shader:
    for_device = {key: value for key, value in options.items() if key in DeviceOptions.__annotations__}
    for_shader = {key: value for key, value in options.items() if key not in for_device}
    if isinstance(device, str):
        device = Device(device, **for_device)  # type: ignore[arg-type]
    elif for_device:
        raise refusal(f"give {', '.join(for_device)} to treadle.Device: this device is open already")
    return device._create_shader(path, source, **for_shader)  # type: ignore[arg-type]


def load(path: Path, *, device: str | Device = "cpu", **options: Unpack[Options]) -> Shader:
    """Compiles a file, on a device of its own unless one is given. The options are those of Device and Device.load."""
    return _create_shader(device, path, None, options)


def compile(
    source: str | bytes, path: Path = "<source>", *, device: str | Device = "cpu", **options: Unpack[Options]
) -> Shader:
    """As load, for text or SPIR-V in memory."""
    return _create_shader(device, path, source, options)
