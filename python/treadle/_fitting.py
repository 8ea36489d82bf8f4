"""Whether an array of some dtype and shape is what a resource declares, and how its bytes then divide."""

import math
from dataclasses import dataclass

from ._dtypes import (
    AXIS_NAMES,
    DType,
    Format,
    Shape,
    describe,
    element_dtype,
    find_format,
    format_for,
    plain_scalar,
    texel_dtypes,
    texture_size,
    value_shape,
)
from ._errors import UsageError, refusal
from ._reflection import Resource


@dataclass(frozen=True)
class Fit:
    size: Shape  # a buffer's element count, or a texture's width, height and depth
    stride_bytes: int = 0
    format: str | None = None
    is_transposed: bool = False  # the array holds matrices as [row, column], and the buffer column by column


def refuse(resource: Resource, problem: str, *notes: str, kind: str = "usage", help: str | None = None) -> UsageError:
    message = f"'{resource.name}' is a {resource.declaration}, {problem}"
    return refusal(message, *notes, kind=kind, help=help, where=resource.location, resource=resource.name)


def _mismatch(resource: Resource, wanted: str, dtype: DType, shape: Shape, help: str) -> UsageError:
    sides = f"the shader takes {wanted}", f"the array holds  {describe(dtype)}, shape {shape}"
    return refuse(resource, "which this array does not fit", *sides, kind="stride", help=help)


def _spell_shape(*axes: object) -> str:
    return f"shape ({', '.join(map(str, axes))})"


def _fit_elements(resource: Resource, dtype: DType, shape: Shape) -> Fit:
    assert resource.element
    element = element_dtype(resource)
    scalar, stride = plain_scalar(element), resource.stride_bytes
    wanted: list[tuple[DType, Shape, bool]] = [(element.base, element.shape, False)]
    if element.base.names and scalar is not None:
        wanted.append((scalar, (stride // scalar.itemsize,), False))
    if resource.element.shape == "matrix" and element.names:
        matrix = value_shape(resource.element)
        if element[0].shape == matrix[::-1]:
            wanted.append((element[0].base, matrix, True))
    for base, axes, is_transposed in wanted:
        if dtype == base and (not axes or shape[-len(axes) :] == axes):
            return Fit((math.prod(shape) * dtype.itemsize // stride,), stride, is_transposed=is_transposed)
    help = f"make it with dtype=shader.dtype('{resource.name}')"
    if not dtype.names and any(not base.names and shape[len(shape) - len(axes) :] == axes for base, axes, _ in wanted):
        help = f"convert it with .astype(np.{wanted[-1][0]}), and keep the result if the kernel writes to it"
    choices = (f"{describe(base)}, {_spell_shape('...', *axes)}" for base, axes, _ in wanted)
    raise _mismatch(resource, "; or ".join(choices), dtype, shape, help)


def _fit_block(resource: Resource, dtype: DType, shape: Shape) -> Fit:
    size_bytes = math.prod(shape) * dtype.itemsize
    count = max(size_bytes - resource.header_bytes, 0) // resource.stride_bytes if resource.element else 0
    block = element_dtype(resource, count)
    scalar = plain_scalar(block)
    if size_bytes == block.itemsize and (dtype == block or (scalar is not None and dtype == scalar)):
        return Fit((size_bytes // 4,), 4)
    counted = ", count" if resource.element else ""
    raise _mismatch(
        resource, describe(block), dtype, shape, f"make it with np.zeros(1, shader.dtype('{resource.name}'{counted}))"
    )


def _fit_raw(resource: Resource, dtype: DType, shape: Shape) -> Fit:
    size_bytes = math.prod(shape) * dtype.itemsize
    if size_bytes % 4 or dtype.hasobject or not dtype.isnative:
        wanted = "whole 32-bit words, in this machine's byte order"
        raise _mismatch(resource, wanted, dtype, shape, "use a dtype such as np.uint32")
    return Fit((size_bytes // 4,), 4)


def _channel_counts(resource: Resource, declared: Format) -> list[int]:
    """Missing channels read as (0, 0, 0, 1), but writes to them would be lost."""
    if resource.format_is_required or not resource.element:
        return [declared.channel_count]
    count = resource.element.columns
    return [count, *([4] if count == 3 else []), *([] if resource.writable else range(1, count))]


def _texel_format(resource: Resource, declared: Format, dtype: DType, channel_axis: Shape) -> Format | None:
    channel_count = math.prod(channel_axis)
    if resource.format_is_required:
        return declared if dtype == declared.dtype and channel_count == math.prod(declared.channel_axis) else None
    if len(channel_axis) > 1 or channel_count not in _channel_counts(resource, declared):
        return None
    return format_for(dtype, channel_count, declared.encoding)


def _fit_texels(resource: Resource, dtype: DType, shape: Shape) -> Fit:
    declared = find_format(resource.format or "rgba32f")
    names = AXIS_NAMES[resource.dimension] if resource.kind == "texture" else ("count",)
    axes, channel_axis = shape[: len(names)], shape[len(names) :]
    if len(axes) == len(names) and (format := _texel_format(resource, declared, dtype, channel_axis)):
        if resource.kind == "texture":
            return Fit(texture_size(axes), format=format.name)
        return Fit(axes, dtype.itemsize * math.prod(channel_axis), format.name)
    dtypes = [declared.dtype] if resource.format_is_required else list(texel_dtypes(declared.encoding))
    channel_count = 1 if declared.is_packed else _channel_counts(resource, declared)[0]
    wanted = f"{' or '.join(map(str, dtypes))}, {_spell_shape(*names, *[channel_count] * (channel_count > 1))}"
    help = f"convert it with .astype(np.{dtypes[0]})" if dtype not in dtypes else "give it those axes"
    if dtype in dtypes and channel_axis == (3,) and dtype.itemsize != 4:
        help = "add a fourth channel: there is no format with three channels of that size"
    raise _mismatch(resource, wanted, dtype, shape, help)


def fit(resource: Resource, dtype: DType, shape: Shape) -> Fit:
    """Raises an error that shows both sides where the array is anything else."""
    if 0 in shape:
        raise refuse(resource, f"which cannot be empty, but the array has shape {shape}")
    if resource.kind in ("texture", "typed-buffer"):
        return _fit_texels(resource, dtype, shape)
    if resource.kind in ("raw-buffer", "constants"):
        return _fit_raw(resource, dtype, shape)
    return (_fit_block if resource.header else _fit_elements)(resource, dtype, shape)
