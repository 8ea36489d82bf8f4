"""Puts Python values under a shader's names. A slot is made once for a name, so a repeated dispatch looks up little."""

import contextlib
import weakref
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from . import _native
from ._dtypes import Array, DType, Shape, as_numbers, dtype_of, value_shape
from ._errors import UsageError, refusal, unknown_name
from ._fitting import Fit, fit, refuse
from ._reflection import Resource, ShaderInfo
from ._resources import Buffer, Sampler, Texture

_NO_BUFFER = None, 0, 0, 0, None  # the fields of a view that come before its texture


class Slot:
    def assign(self, value: Any) -> None:
        raise NotImplementedError


def _holds_only_numbers(value: object) -> bool:
    """Such a list is kept as it is, since no one dtype holds both a float and any 64-bit integer."""
    return isinstance(value, list | tuple) and all(isinstance(each, int | float) for each in value)


class ConstantSlot(Slot):
    """A constant, a part of one, or a whole block."""

    def __init__(self, shader: object, name: str) -> None:
        self.shader, self.name = shader, name
        self.type = _native.shader_find_constant(shader, name)
        self.shape = value_shape(self.type)
        self.parts: dict[str, ConstantSlot] = {}
        self.buffer: Buffer | None = None

    def assign(self, value: Any) -> None:
        if isinstance(value, Mapping):
            for member, inner in value.items():
                self._part(f".{member}").assign(inner)
        elif isinstance(value, bytes | bytearray):
            _native.set_bytes(self.shader, self.name, bytes(value))
        elif isinstance(value, Buffer):
            _native.bind_view(self.shader, self.name, (value._handle, value._offset_bytes, value.nbytes))
            self.buffer = value
        else:
            self._assign_array(np.asarray(value, object) if _holds_only_numbers(value) else as_numbers(value))

    def _part(self, step: str) -> "ConstantSlot":
        if step not in self.parts:
            self.parts[step] = ConstantSlot(self.shader, self.name + step)
        return self.parts[step]

    def _assign_array(self, array: Array) -> None:
        if array.dtype.kind in "biuf" or (array.dtype.kind == "O" and _holds_only_numbers(array.tolist())):
            self._check_shape(array.shape)
            _native.set_values(self.shader, self.name, array.ravel().tolist())
        elif array.dtype.kind in "OV" and array.ndim and self.type.element:
            for index, inner in enumerate(array):
                self._part(f"[{index}]").assign(inner)
        elif array.dtype.names and array.size == 1 and array.dtype == dtype_of(self.type, array.dtype.itemsize):
            _native.set_bytes(self.shader, self.name, array.tobytes())
        elif array.dtype.names and array.size == 1:
            self.assign({member: array.reshape(())[member] for member in array.dtype.names})
        else:
            raise refusal(f"'{self.name}' is a {self.type.name}, which takes numbers, not {array.tolist()!r:.60}")

    def _check_shape(self, shape: Shape) -> None:
        """The library counts the numbers. What it cannot see is a table that lies the other way round."""
        if len(shape) > 1 and len(self.shape) > 1:
            first = 1 if self.type.element else 0
            if shape[first:] != self.shape[first:]:
                raise refusal(f"'{self.name}' is a {self.type.name}, which takes shape {self.shape}, not {shape}")


class SamplerSlot(Slot):
    def __init__(self, shader: object, name: str, resource: Resource) -> None:
        self.shader, self.name, self.resource = shader, name, resource

    def assign(self, value: Any) -> None:
        if value is not None and not isinstance(value, Sampler | str):
            raise refuse(self.resource, f"which takes a treadle.Sampler or 'linear,clamp', not {type(value).__name__}")
        _native.bind_sampler(self.shader, self.name, value._fields() if isinstance(value, Sampler) else value)


class ListSlot(Slot):
    """An array of resources, or a heap."""

    def __init__(self, owner: "Bindings", name: str) -> None:
        self.owner, self.name = weakref.proxy(owner), name

    def assign(self, value: Any) -> None:
        if not isinstance(value, list | tuple | Mapping):
            raise refusal(f"'{self.name}' is an array of resources, which takes a list, or a dict by index")
        for index, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            self.owner[f"{self.name}[{index}]"].assign(inner)


class ResourceSlot(Slot):
    """A buffer or a texture. Where an array cannot be used in place, each run copies it in, and back if written."""

    def __init__(self, owner: "Bindings", name: str, declarations: Sequence[Resource]) -> None:
        self.device, self.shader, self.in_place = owner.device, owner.shader, owner.in_place
        self.late, self.short_cuts = owner.late, owner.short_cuts
        self.name, self.declarations, self.resource = name, declarations, declarations[0]
        # Unity's per-kernel defines can give one name several types. Then only the kernel says which holds.
        self.varies = (
            len({(each.declaration, each.element) for each in declarations}) > 1 and not self.resource.is_array
        )
        self.value: Array | Buffer | Texture | None = None  # None too for an array in place, which `handle` holds
        self.handle: object = None  # the resource that lies in the array, or holds its copy
        self.form: tuple[Resource, DType, Shape] | None = None
        self.fit = Fit(())
        self.staged_fit: Fit | None = None

    def _choose_view(self, value: object) -> Resource:
        """A heap is read as several types, and an element takes the first that it fits, a writable one if it can."""
        for each in sorted(self.declarations, key=lambda each: not each.writable):
            if isinstance(value, Texture) and each.kind == "texture":
                return each
            if isinstance(value, np.ndarray) or (isinstance(value, Buffer) and each.kind != "texture"):
                with contextlib.suppress(UsageError):
                    fit(each, value.dtype, value.shape)
                    if isinstance(value, Buffer) or value.flags.writeable or not each.writable:
                        return each
        return self.declarations[0]

    def assign(self, value: Any) -> None:
        if self.resource.is_array:
            self.resource = self._choose_view(value)
        is_late = self.varies and isinstance(value, np.ndarray | Buffer | Texture)
        is_late = is_late or not self.bind(self.resource, value)
        is_in_place = not is_late and isinstance(value, np.ndarray)
        self.value = None if is_in_place else value
        (self.late.add if is_late else self.late.discard)(self.name)
        if is_in_place:
            self.short_cuts[self.name] = self.handle
        else:
            self.short_cuts.pop(self.name, None)

    def bind(self, resource: Resource, value: Any) -> bool:
        """False where the value is an array that has to be copied."""
        if not isinstance(value, np.ndarray):
            self._bind_resident(resource, value)
            self.handle = self.staged_fit = None
            return True
        is_direct = value.flags.c_contiguous and value.flags.aligned
        if resource.has_counter or (resource.writable and not (is_direct and value.flags.writeable)):
            raise self._unsuited(resource, value)
        self._measure(resource, value)
        if not is_direct or not self.in_place or self.fit.is_transposed:
            return False
        self._create(resource, value)
        return True

    def _measure(self, resource: Resource, value: Array | Buffer) -> None:
        form = resource, value.dtype, value.shape
        if form != self.form:
            self.fit, self.form = fit(*form), form

    def _create(self, resource: Resource, memory: Array | None) -> None:
        layout = self.fit
        if resource.kind == "texture":
            handle = _native.texture_create(
                self.device, layout.size, layout.format, resource.dimension, 1, None, memory
            )
            _native.bind_view(self.shader, self.name, (*_NO_BUFFER, handle))
        else:
            handle = _native.buffer_create(self.device, layout.size[0], layout.stride_bytes, layout.format, memory)
            _native.bind_view(self.shader, self.name, (handle,))
        self.handle, self.staged_fit = handle, layout if memory is None else None

    def _bind_resident(self, resource: Resource, value: object) -> None:
        if value is None:
            _native.bind_view(self.shader, self.name, (None,))
        elif not isinstance(value, Texture if resource.kind == "texture" else Buffer):
            noun = "Texture" if resource.kind == "texture" else "Buffer"
            raise refuse(resource, f"which takes a NumPy array or a treadle.{noun}, not {type(value).__name__}")
        elif isinstance(value, Buffer | Texture) and value.device._handle is not self.device:
            help = "make it with shader.device, or load the shaders on one treadle.Device"
            raise refuse(resource, f"but {value!r} belongs to another device", help=help)
        elif isinstance(value, Texture):
            _native.bind_view(
                self.shader, self.name, (*_NO_BUFFER, value._handle, value._first_mip, int(value._is_view))
            )
        elif isinstance(value, Buffer):
            self._measure(resource, value)
            if self.fit.is_transposed:
                help = f"make the buffer with dtype=shader.dtype('{self.name}')"
                raise refuse(resource, "whose matrices lie column by column, but the buffer holds rows", help=help)
            place = value._offset_bytes, value.nbytes, self.fit.stride_bytes
            _native.bind_view(self.shader, self.name, (value._handle, *place, self.fit.format))

    @staticmethod
    def _unsuited(resource: Resource, array: Array) -> UsageError:
        if resource.has_counter:
            help = "bind shader.device.buffer(array), then use its .counter and .read()"
            return refuse(resource, "which has a counter, and an array has nowhere to keep one", help=help)
        if not array.flags.writeable:
            return refuse(resource, "which can be written, but the array is read-only", help="bind array.copy()")
        wanted = tuple(int(np.prod(array.shape[axis + 1 :])) * array.itemsize for axis in range(array.ndim))
        return refuse(
            resource,
            f"which is written in place, but the array is not {'aligned' if array.strides == wanted else 'contiguous'}",
            f"the shader takes strides {wanted}",
            f"the array has    strides {array.strides}",
            kind="stride",
            help="bind array.copy(), and take the results from that",
        )

    def upload(self, resource: Resource, array: Array) -> None:
        if self.staged_fit != self.fit:
            self._create(resource, None)
        data = np.ascontiguousarray(array.swapaxes(-1, -2) if self.fit.is_transposed else array)
        _native.upload(self.handle, 0, data)

    def download(self, resource: Resource, array: Array) -> None:
        stored = np.empty(array.swapaxes(-1, -2).shape, array.dtype) if self.fit.is_transposed else array
        _native.download(self.handle, 0, stored)
        if self.fit.is_transposed:
            array[...] = stored.swapaxes(-1, -2)


Staged = list[tuple[ResourceSlot, Resource, Array]]


class Bindings(dict[str, Slot]):
    """A shader's slots by name."""

    def __init__(self, device: object, shader: object, info: ShaderInfo, in_place: bool) -> None:
        self.device, self.shader, self.info, self.in_place = device, shader, info, in_place
        self.late: set[str] = set()  # the slots with work to do before each run
        self.short_cuts: dict[str, object] = {}  # see native/assign.c

    def __missing__(self, name: str) -> Slot:
        self[name] = slot = self._make(name)
        return slot

    def _make(self, name: str) -> Slot:
        resources = [each for each in self.info.resources if each.kind != "constants" or each.is_array]
        if any(each.is_array and name == each.name for each in resources):
            return ListSlot(self, name)
        stem = name.partition("[")[0]
        if declarations := [
            each
            for each in resources
            if each.name == name or (each.is_array and stem in (each.name, each.other_name) and stem != name)
        ]:
            is_sampler = declarations[0].kind == "sampler"
            return (
                SamplerSlot(self.shader, name, declarations[0])
                if is_sampler
                else ResourceSlot(self, name, declarations)
            )
        if block := next((each for each in self.info.resources if each.other_name == name != each.name), None):
            return self[block.name]
        if any(each.name.startswith(f"{name}[") for each in resources):
            return ListSlot(self, name)
        known = [each.name for each in self.info.resources if each.name[0] != "$"]
        blocks = [each.element for each in self.info.resources if each.kind == "constants" and each.element]
        known += [member.name for block in blocks for member in block.members]
        if name.isidentifier() and name not in known:
            raise unknown_name("resource or constant", name, known)
        constant = ConstantSlot(self.shader, name)
        self.short_cuts[name] = None
        return constant

    def stage(self, resources: Iterable[Resource]) -> Staged:
        """Uploads the arrays that are not used in place. Returns those to read back after the run."""
        staged: Staged = []
        named = [(each.name, each) for each in resources if each.name in self.late]
        elements = [(name, self[name]) for name in self.late]
        named += [
            (name, slot.resource)
            for name, slot in elements
            if isinstance(slot, ResourceSlot) and slot.resource.is_array
        ]
        for name, resource in named:
            slot = self[name]
            if isinstance(slot, ResourceSlot) and not slot.bind(resource, slot.value):
                assert isinstance(slot.value, np.ndarray)
                slot.upload(resource, slot.value)
                staged.append((slot, resource, slot.value))
        for (_, first, a), (_, second, b) in combinations(staged, 2):
            if (first.writable or second.writable) and np.shares_memory(a, b):
                problem = f"but its array shares memory with that of '{second.name}', and one of them is written"
                raise refuse(first, problem, kind="alias", help="bind two separate arrays")
        return [each for each in staged if each[1].writable]
