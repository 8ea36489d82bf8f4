"""What a shader declares. The native module fills these in by position; treadle.h explains each field."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Dimension: TypeAlias = Literal["1d", "2d", "3d", "1d-array", "2d-array", "cube", "cube-array"]


@dataclass(frozen=True)
class Location:
    """A place in a source file. Lines and columns count from 1, and are 0 where unknown."""

    file: str | None = None
    line: int = 0
    column: int = 0
    length: int = 0
    source_line: str | None = None


@dataclass(frozen=True)
class Type:
    """A type as it lies in one buffer."""

    name: str
    shape: Literal["scalar", "vector", "matrix", "array", "struct"]
    size_bytes: int
    scalar: str  # "float", "uint", "float16_t", "int64_t", ...
    rows: int
    columns: int
    row_major: bool
    stride_bytes: int
    element: "Type | None"
    element_count: int
    members: "tuple[Member, ...]"


@dataclass(frozen=True)
class Member:
    """A struct's field, or a function's parameter."""

    name: str
    type: Type
    offset_bytes: int
    is_input: bool
    is_output: bool


@dataclass(frozen=True)
class Resource:
    name: str
    other_name: str | None
    declaration: str
    location: Location
    kind: Literal["constants", "structured-buffer", "raw-buffer", "typed-buffer", "texture", "sampler"]
    writable: bool
    has_counter: bool
    element: Type | None
    stride_bytes: int
    header: Type | None
    header_bytes: int
    dimension: Dimension
    format: str | None
    format_is_required: bool
    is_array: bool = False


@dataclass(frozen=True)
class Kernel:
    """Shader.dispatch takes one in place of a name, with the options that Shader.kernel was given."""

    name: str
    effect_pass: str | None
    group_size: tuple[int, int, int]
    shared_bytes: int
    resources: tuple[Resource, ...]
    wave_size: int = 0
    timeout: float | None = None


@dataclass(frozen=True)
class Function:
    name: str
    signature: str
    location: Location
    row: Type


@dataclass(frozen=True)
class ShaderInfo:
    files: tuple[str, ...]
    kernels: tuple[Kernel, ...]
    resources: tuple[Resource, ...]
    functions: tuple[Function, ...]
    structs: tuple[Type, ...]


@dataclass(frozen=True)
class DeviceInfo:
    name: str
    description: str
    version: str
    can_draw: bool
    can_share_memory: bool


@dataclass(frozen=True)
class Event:
    """A "line" that a thread started, or a "read", "write" or "forget" of some bytes of a variable."""

    kind: str
    thread: int  # SV_GroupIndex
    location: Location
    function: str | None
    variable: str | None
    offset_bytes: int
    size_bytes: int
    bits: int  # of a write


@dataclass(frozen=True)
class Recording:
    """What the threads of one group did, in order. It is cut short after four million events."""

    events: list[Event]
    is_cut_short: bool


@dataclass(frozen=True)
class LineTime:
    """A line's share of the CPU's time, and the part of the vector that was at work there; both from 0 to 1."""

    location: Location
    sample_count: int
    share: float
    lanes_on: float
