"""The shader's types and texel formats as NumPy dtypes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._reflection import Resource, Type

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

SCALARS: dict[str, DType] = {name: np.dtype(f"{kind}{size}") for name, kind, size in _native.scalar_types()}

# NumPy cannot describe a transposed field, so a column-major matrix gets a wrapper that says how it lies.
COLUMNS = "columns"


def _repeat(element: DType, *shape: int) -> DType:
    return np.dtype((element.base, shape + element.shape))


def _record(fields: list[tuple[str, DType, int]], size_bytes: int) -> DType:
    return np.dtype(
        {
            "names": [name for name, _, _ in fields],
            "formats": [dtype for _, dtype, _ in fields],
            "offsets": [offset for _, _, offset in fields],
            "itemsize": max([size_bytes, *(offset + dtype.itemsize for _, dtype, offset in fields)]),
        }
    )


def _fields(struct: Type) -> list[tuple[str, DType, int]]:
    return [(member.name, dtype_of(member.type), member.offset_bytes) for member in struct.members]


def dtype_of(type: Type, stride_bytes: int = 0) -> DType:
    """Padded to the stride: a struct at its end, and a scalar or vector with spare components."""
    scalar = SCALARS[type.scalar]
    if type.shape == "struct":
        return _record(_fields(type), max(type.size_bytes, stride_bytes))
    if type.element:
        return _repeat(dtype_of(type.element, type.stride_bytes), type.element_count)
    if type.shape == "matrix":
        stored = _repeat(scalar, type.rows if type.row_major else type.columns, type.stride_bytes // scalar.itemsize)
        return stored if type.row_major else _record([(COLUMNS, stored, 0)], stride_bytes)
    width = max(type.columns, stride_bytes // scalar.itemsize)
    return scalar if type.shape == "scalar" and width == 1 else _repeat(scalar, width)


def element_dtype(resource: Resource, count: int = 0) -> DType:
    """For a GLSL block that has more than an array in it, the whole block, with `count` elements in "items"."""
    element = dtype_of(resource.element, resource.stride_bytes) if resource.element else None
    if not resource.header:
        assert element is not None
        return element
    items = [] if element is None else [("items", _repeat(element, count), resource.header_bytes)]
    return _record(_fields(resource.header) + items, resource.header_bytes)


def value_shape(type: Type) -> Shape:
    """The trailing axes that one value takes in an array of numbers, or of structs."""
    if type.element:
        return (type.element_count, *value_shape(type.element))
    return {"vector": (type.columns,), "matrix": (type.rows, type.columns)}.get(type.shape, ())


def innermost(type: Type) -> Type:
    return innermost(type.element) if type.element else type


def as_numbers(value: object) -> Array:
    """Left to itself, NumPy makes floats of a list that has integers on both sides of 2**63."""
    array = np.asarray(value)
    if isinstance(value, list | tuple) and array.dtype == "f8" and array.size and array.max() >= 2.0**63:
        exact = np.asarray(value, object)
        if all(isinstance(each, int | np.integer) and each >= 0 for each in exact.flat):
            return exact.astype("u8")
    return array


def as_seen(stored: Array) -> Array:
    """A view in which matrices are indexed [row, column]."""
    return stored[COLUMNS].swapaxes(-1, -2) if stored.dtype.names == (COLUMNS,) else stored


def leaves(dtype: DType, name: str = "", offset: int = 0) -> Iterator[tuple[int, str, DType]]:
    """Each field that is not itself a struct, with its offset. An array of structs shows only its first."""
    if not dtype.base.names:
        yield offset, name, dtype
    for member, (inner, at, *_) in (dtype.base.fields or {}).items():
        yield from leaves(inner, f"{name}{'[0]' if dtype.shape else ''}.{member}".lstrip("."), offset + at)


def plain_scalar(dtype: DType) -> DType | None:
    """The one scalar type that fills all of a struct, in the order of declaration, if there is one."""
    if not dtype.base.names:
        return dtype.base
    members = [dtype.base[name] for name in dtype.base.names]
    scalars = {plain_scalar(member) for member in members}
    is_tight = sum(member.itemsize for member in members) == dtype.base.itemsize
    return scalars.pop() if len(scalars) == 1 and is_tight and dtype.base.names != (COLUMNS,) else None


def describe(dtype: DType) -> str:
    """As "float32[3]", or a struct's fields with their offsets."""
    axes = "".join(f"[{length}]" for length in dtype.shape)
    if not dtype.base.names:
        return f"{dtype.base}{axes}"
    fields = ", ".join(f"{name}: {describe(inner)} at {offset}" for offset, name, inner in leaves(dtype.base))
    return f"{{{fields}}} in {dtype.base.itemsize} bytes{axes}"


@dataclass(frozen=True)
class Format:
    name: str
    encoding: str
    channel_count: int
    bits: int  # of the first channel

    @property
    def is_packed(self) -> bool:
        return self.bits % 8 != 0

    @property
    def dtype(self) -> DType:
        """Of the stored codes: one for each channel, or one for the texel where the channels are packed."""
        kind = {"float": "f", "snorm": "i", "sint": "i"}.get(self.encoding, "u")
        return np.dtype("u4" if self.is_packed else f"{kind}{self.bits // 8}")

    @property
    def channel_axis(self) -> Shape:
        return () if self.is_packed or self.channel_count == 1 else (self.channel_count,)


@cache
def find_format(name: str) -> Format:
    return Format(*_native.format_info(name))


_REAL_SUFFIXES = {"f4": "32f", "f2": "16f", "u1": "8", "u2": "16", "i1": "8-snorm", "i2": "16-snorm"}
_SUFFIXES = {
    "real": {np.dtype(code): suffix for code, suffix in _REAL_SUFFIXES.items()},
    "uint": {np.dtype(f"u{bits // 8}"): f"{bits}ui" for bits in (32, 16, 8)},
    "sint": {np.dtype(f"i{bits // 8}"): f"{bits}i" for bits in (32, 16, 8)},
}


def texel_dtypes(encoding: str) -> dict[DType, str]:
    """The dtypes that a shader can read as a format of this encoding, each with the end of its own format's name."""
    return _SUFFIXES.get(encoding, _SUFFIXES["real"])


def format_for(dtype: DType, channel_count: int, encoding: str) -> Format | None:
    suffix = texel_dtypes(encoding).get(dtype)
    if not suffix or not 1 <= channel_count <= 4 or (channel_count == 3 and dtype.itemsize != 4):
        return None
    return find_format("rgba"[:channel_count] + suffix)


AXIS_NAMES = {
    "1d": ("width",),
    "2d": ("height", "width"),
    "3d": ("depth", "height", "width"),
    "1d-array": ("slices", "width"),
    "2d-array": ("slices", "height", "width"),
    "cube": ("6", "height", "width"),
    "cube-array": ("faces", "height", "width"),
}


def texture_size(axes: Shape) -> Shape:
    """Width, height and depth, from an array's axes."""
    return (*reversed(axes), 1, 1)[:3]
