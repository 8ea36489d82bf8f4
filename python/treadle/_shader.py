"""A compiled shader."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from . import _native
from ._calls import choose_overload
from ._dtypes import DType, Shape, dtype_of, element_dtype
from ._errors import refusal, unknown_name
from ._reflection import Kernel, ShaderInfo
from ._resources import Buffer
from ._slots import Bindings, ResourceSlot

if TYPE_CHECKING:
    from ._device import Device

Counts: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


def as_counts(counts: Any) -> Shape:
    """One to three numbers, x first."""
    listed = tuple(counts) if getattr(counts, "ndim", hasattr(counts, "__len__")) else (counts,)
    if not 1 <= len(listed) <= 3:
        raise refusal(f"threads and groups are counted along one to three axes, not as {counts!r}")
    return listed


class Shader:
    """A file's kernels and functions, from treadle.load or treadle.compile.

    What is given to a name holds for all of the file's kernels, and lasts until it is replaced.
    """

    def __init__(self, device: "Device", handle: object) -> None:
        self.device = device
        self.info: ShaderInfo = _native.shader_info(handle)
        self._handle = handle
        self._lock = device._lock
        self._bindings = Bindings(device._handle, handle, self.info, in_place=device.info.name == "cpu")

    def __repr__(self) -> str:
        kernels = ", ".join(kernel.name for kernel in self.info.kernels) or "no kernel"
        return f"<treadle.Shader {self.info.files[0]} ({kernels}) on {self.device.info.name}>"

    def kernel(self, name: str | int | None = None, /) -> Kernel:
        """A kernel's group size and resources, by any name that dispatch takes."""
        with self._lock:
            return self.info.kernels[_native.shader_find_kernel(self._handle, None if name is None else str(name))]

    def dtype(self, name: str, /, count: int = 0) -> DType:
        """The dtype of a struct, of a buffer's element or of a cbuffer, with the shader's own offsets.

        `count` is for a GLSL block that has fields before its final array, which becomes the field "items".
        """
        resources = [each for each in self.info.resources if each.kind not in ("texture", "sampler")]
        for resource in resources:
            if name in (resource.name, resource.other_name):
                return element_dtype(resource, count)
        for resource in resources:
            if resource.kind == "structured-buffer" and resource.element and resource.element.name == name:
                return dtype_of(resource.element, resource.stride_bytes)
        for struct in self.info.structs:
            if struct.name == name:
                return dtype_of(struct)
        raise unknown_name(
            "struct or buffer", name, [each.name for each in self.info.structs] + [each.name for each in resources]
        )

    def set(self, values: Mapping[str, object] | None = None, /, **more: object) -> None:
        """Gives names their values. The mapping is for those that are no keywords, such as "lights[1].colour"."""
        with self._lock:
            _native.assign(self._handle, self._bindings, self._bindings.short_cuts, {**(values or {}), **more})

    def dispatch(
        self,
        kernel: str | int | None = None,
        /,
        *,
        threads: Counts | None = None,
        groups: Counts | Buffer | None = None,
        **values: object,
    ) -> None:
        """Sets the values and runs a kernel. Arrays that it writes hold the results when this returns.

        `threads` is rounded up to whole groups; `groups` may be a Buffer that holds three counts. Both list x first.
        With neither, there is a thread for each element of the one resource that the kernel writes.
        """
        if kernel is not None:
            kernel = str(kernel)
        bindings = self._bindings
        with self._lock:
            _native.assign(self._handle, bindings, bindings.short_cuts, values)
            written = bindings.stage(self.kernel(kernel).resources) if bindings.late else ()
            if groups is None and type(threads) is int:
                _native.dispatch(self._handle, kernel, True, threads)
            elif groups is None:
                counts = self._threads_for(self.kernel(kernel)) if threads is None else as_counts(threads)
                _native.dispatch(self._handle, kernel, True, *counts)
            elif threads is not None:
                raise refusal("give either threads or groups, not both")
            elif isinstance(groups, Buffer):
                _native.dispatch_indirect(self._handle, kernel, groups._handle, groups._offset_bytes)
            else:
                _native.dispatch(self._handle, kernel, False, *as_counts(groups))
            for slot, resource, array in written:
                slot.download(resource, array)

    def _threads_for(self, kernel: Kernel) -> Shape:
        written = [each for each in kernel.resources if each.writable]
        slots = [self._bindings[each.name] for each in written]
        extents = [slot.extent() for slot in slots if isinstance(slot, ResourceSlot)]
        if None in extents:
            return (0,)  # The library names what is unbound.
        has_elements = not any(each.kind == "raw-buffer" or each.has_counter or each.header for each in written)
        extent = extents[0] if has_elements and len(set(extents)) == 1 else None
        if extent and all(size == 1 for size in kernel.group_size[len(extent) :]):
            return extent
        raise refusal(
            f"what '{kernel.name}' writes does not say how many threads to run", help="give threads or groups"
        )

    def call(self, function: str, /, *arguments: object, **values: object) -> Any:
        """Calls an HLSL function once for each row of the arguments, which broadcast as in NumPy.

        An argument's last axes hold one vector, matrix or array; a struct is a structured array or a dict. `out`
        parameters take no argument. The result is the return value, followed in a tuple by any `out` and `inout`
        parameters. Keywords set the shader's constants and resources.
        """
        call = choose_overload(self.info.functions, function, arguments)
        rows = call.make_rows()
        with self._lock:
            self.set(values)
            written = self._bindings.stage(self.info.resources)
            _native.call_function(self._handle, call.index, rows.size, rows)
            for slot, resource, array in written:
                slot.download(resource, array)
        return call.results(rows)
