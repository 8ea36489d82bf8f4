"""Buffers and textures that stay on a device between dispatches, and samplers."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._dtypes import AXIS_NAMES, Array, DType, Format, Shape, describe, find_format, format_for, texture_size
from ._errors import refusal
from ._reflection import Dimension

if TYPE_CHECKING:
    from typing import Self

    from ._device import Device

Filter: TypeAlias = Literal["linear", "point"]
Address: TypeAlias = Literal["clamp", "wrap", "mirror", "border", "mirror-once"]
Compare: TypeAlias = Literal["never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"]


@dataclass(frozen=True)
class Sampler:
    """`address` is one mode, or one for each of u, v and w. `mip_filter` and `mag_filter` default to `filter`."""

    filter: Filter = "linear"
    address: Address | tuple[Address, ...] = "clamp"
    mip_filter: Filter | None = None
    compare: Compare = "never"
    border: tuple[float, float, float, float] = (0, 0, 0, 0)
    lod_bias: float = 0
    min_lod: float = 0
    max_lod: float = math.inf
    mag_filter: Filter | None = None

    def _fields(self) -> tuple[object, ...]:
        modes = (self.address,) if isinstance(self.address, str) else tuple(self.address)
        address = modes + modes[-1:] * (3 - len(modes))
        levels = self.lod_bias, self.min_lod, self.max_lod
        filters = self.filter, self.mag_filter or self.filter, self.mip_filter or self.filter
        return *filters, address, self.compare, self.border, *levels


def _exactly(data: Array, dtype: DType, shape: Shape, noun: str) -> Array:
    """The data in one piece, provided that nothing has to be converted."""
    data = np.asarray(data)
    if data.dtype != dtype or data.shape != shape:
        raise refusal(
            f"this array does not fit the {noun}",
            f"the {noun} holds {describe(dtype)}, shape {shape}",
            f"the array holds {describe(data.dtype)}, shape {data.shape}",
            kind="stride",
        )
    return np.ascontiguousarray(data)


class Buffer:
    """An array on a device, from Device.buffer. A slice along its first axis is a view, which can be bound too."""

    def __init__(self, device: Device, shape: Shape, dtype: DTypeLike, mappable: bool = False) -> None:
        whole = np.dtype(dtype)
        self.device = device
        self.dtype: DType = whole.base
        self.shape: Shape = (shape + whole.shape) or (1,)
        if self.dtype.hasobject or min(self.shape) < 0:
            raise refusal(f"a buffer cannot hold {self.dtype} in shape {self.shape}")
        self._offset_bytes = 0
        with device._lock:
            self._handle = _native.buffer_create(device._handle, self.nbytes, 1, None, None, mappable)

    def __repr__(self) -> str:
        return f"<treadle.Buffer {describe(self.dtype)}, shape {self.shape}, on {self.device.info.name}>"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, part: slice) -> Self:
        rows = range(len(self))[part] if isinstance(part, slice) else None
        if not rows or rows.step != 1:
            raise refusal("a view of a buffer is a slice with no step, and is not empty", help="index buffer.read()")
        view = copy.copy(self)
        view._offset_bytes += rows.start * (self.nbytes // len(self))
        view.shape = (len(rows), *self.shape[1:])
        return view

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def address(self) -> int:
        """For a buffer reference or a raw load, as a 64-bit constant or inside another buffer. Keep the Buffer."""
        with self.device._lock:
            return _native.buffer_address(self._handle) + self._offset_bytes

    @property
    def counter(self) -> int:
        """The hidden counter of Append, Consume and IncrementCounter. It starts at 0, and can be set."""
        with self.device._lock:
            return _native.buffer_get_counter(self._handle)

    @counter.setter
    def counter(self, value: int) -> None:
        with self.device._lock:
            _native.buffer_set_counter(self._handle, value)

    def read(self) -> Array:
        """A copy of the contents, once the work before it is done."""
        data = np.empty(self.shape, self.dtype)
        with self.device._lock:
            _native.download(self._handle, self._offset_bytes, data)
        return data

    def map(self) -> Array:
        """A mappable buffer's own bytes, once the work before it is done. Map it again after each use by the device."""
        with self.device._lock:
            address = _native.buffer_map(self._handle) + self._offset_bytes
        interface = {"version": 3, "shape": (self.nbytes,), "typestr": "|u1", "data": (address, False)}
        owner = SimpleNamespace(__array_interface__=interface, buffer=self)  # which the array keeps alive
        return np.asarray(owner).view(self.dtype).reshape(self.shape)

    def write(self, data: Array | Buffer) -> None:
        """Replaces the contents with an array or another buffer of the same dtype and shape."""
        with self.device._lock:
            if not isinstance(data, Buffer):
                _native.upload(self._handle, self._offset_bytes, _exactly(data, self.dtype, self.shape, "buffer"))
            elif (data.dtype, data.shape) == (self.dtype, self.shape):
                _native.buffer_copy(self._handle, self._offset_bytes, data._handle, data._offset_bytes, self.nbytes)
            else:
                raise refusal(f"cannot copy {data!r} to {self!r}", kind="stride")


@dataclass(frozen=True)
class Attribute:
    """Where an input of a vertex shader comes from: `offset` bytes into each row of a buffer.

    With a format alone, it keeps its place in the draw's vertex buffer. The default format is the input's own type.
    """

    buffer: Buffer | None = None
    format: str | None = None
    offset: int = 0
    per_instance: bool = False

    def _view(self) -> tuple[object, ...]:
        if (rows := self.buffer) is None:
            return None, self.offset, 0, 0, self.format
        return (
            rows._handle,
            rows._offset_bytes + self.offset,
            rows.nbytes - self.offset,
            rows.nbytes // len(rows),
            self.format,
        )


def attribute_of(source: Buffer | Attribute) -> Attribute:
    """A whole buffer has the format that a texture of its dtype and last axis would."""
    return source if isinstance(source, Attribute) else Attribute(source, _guess_format(source, 1).name)


def _guess_format(data: Array | Buffer, axis_count: int) -> Format:
    channel_count = math.prod(data.shape[axis_count:])
    encoding = {"int32": "sint", "uint32": "uint"}.get(data.dtype.name, "float")
    if format := format_for(data.dtype, channel_count, encoding):
        return format
    raise refusal(
        f"no texture format has {channel_count} channels of {describe(data.dtype)}",
        f"the array's shape is {data.shape}, of which the first {axis_count} axes give the size",
        help="use a dtype such as np.float32 or np.uint8 with 1, 2 or 4 channels, or give the dimension",
    )


class Texture:
    """A texture on a device, from Device.texture. Its arrays hold the stored codes, and row 0 is texel row 0."""

    def __init__(
        self,
        device: Device,
        data: ArrayLike | None,
        shape: Shape | None,
        format: str | None,
        dimension: Dimension,
        mips: int,
        sampler: Sampler | str | None,
    ) -> None:
        if dimension not in AXIS_NAMES:
            raise refusal(f"there is no dimension {dimension!r}", help=f"the dimensions are: {', '.join(AXIS_NAMES)}")
        names = AXIS_NAMES[dimension]
        top = None if data is None else np.asarray(data)
        axes = tuple(shape or ()) if top is None else top.shape[: len(names)]
        if len(axes) != len(names) or 0 in axes:
            raise refusal(f"a {dimension} texture has the shape ({', '.join(names)}), not {axes}")
        self._format = find_format(format or "rgba32f") if format or top is None else _guess_format(top, len(names))
        self.device = device
        self.dimension = dimension
        self.mips = max(mips, 1)
        self._first_mip = 0
        self._is_view = False
        state = sampler._fields() if isinstance(sampler, Sampler) else sampler
        with device._lock:
            self._handle = _native.texture_create(
                device._handle, texture_size(axes), self.format, dimension, mips, state, None
            )
        if top is not None:
            self.write(top)
            self.generate_mips()

    def __repr__(self) -> str:
        return f"<treadle.Texture {self.dimension} {self.format}, shape {self.shape}, on {self.device.info.name}>"

    @property
    def format(self) -> str:
        return self._format.name

    @property
    def dtype(self) -> DType:
        return self._format.dtype

    @property
    def size(self) -> tuple[int, int, int]:
        """Width, height and depth, in the order that `threads` takes."""
        return _native.texture_level_size(self._handle, self._first_mip)

    @property
    def shape(self) -> Shape:
        """Of the arrays that read and write use."""
        return self.size[: len(AXIS_NAMES[self.dimension])][::-1] + self._format.channel_axis

    def level(self, mip: int) -> Self:
        """A view of one mip level, to bind, read or write."""
        if not 0 <= mip < self.mips:
            raise refusal(f"there is no mip level {mip} in a texture with {self.mips}")
        view = copy.copy(self)
        view._first_mip += mip
        view._is_view = self._is_view or self.mips > 1
        view.mips = 1
        return view

    def read(self) -> Array:
        """A copy of the top level, once the work before it is done."""
        data = np.empty(self.shape, self.dtype)
        with self.device._lock:
            _native.download(self._handle, self._first_mip, data)
        return data

    def write(self, data: Array | Texture) -> None:
        """Replaces the top level with an array, or every level with those of a texture just like this one."""
        if isinstance(data, Texture) and (self._is_view or data._is_view):
            data = data.read()
        with self.device._lock:
            if isinstance(data, Texture):
                _native.texture_copy(self._handle, data._handle)
                return
            shape = self.shape
            if np.shape(data) == (*shape, 1):
                shape = (*shape, 1)
            _native.upload(self._handle, self._first_mip, _exactly(data, self.dtype, shape, "texture"))

    def generate_mips(self) -> None:
        """Averages each lower level from the one above."""
        with self.device._lock:
            _native.texture_generate_mips(self._handle)
