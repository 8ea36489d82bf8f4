"""A compiled shader."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from . import _native
from ._calls import make_call
from ._dtypes import DType, Shape, dtype_of, element_dtype
from ._errors import refusal, unknown_name
from ._reflection import Kernel, Recording, ShaderInfo
from ._resources import Buffer
from ._slots import Bindings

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
        self._recorder: tuple[object, ...] | None = None
        self._bindings = Bindings(device._handle, handle, self.info, in_place=device.info.can_share_memory)

    def __repr__(self) -> str:
        kernels = ", ".join(kernel.name for kernel in self.info.kernels) or "no kernel"
        return f"<treadle.Shader {self.info.files[0]} ({kernels}) on {self.device.info.name}>"

    def kernel(self, name: str | int | None = None, /, *, wave_size: int = 0, timeout: float | None = None) -> Kernel:
        """A kernel, by any name that dispatch takes. Its dispatches have these options in place of the device's."""
        with self._lock:
            found = self.info.kernels[_native.shader_find_kernel(self._handle, None if name is None else str(name))]
        return replace(found, wave_size=wave_size, timeout=timeout) if wave_size or timeout else found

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
        kernel: Kernel | str | int | None = None,
        named: Mapping[str, object] | None = None,
        /,
        *,
        threads: Counts | None = None,
        groups: Counts | Buffer | None = None,
        **values: object,
    ) -> None:
        """Sets the values and runs a kernel. Arrays that it writes hold the results when this returns.

        `threads` is rounded up to whole groups; `groups` may be a Buffer that holds three counts. Both list x first.
        With neither, there is a thread for each element of what the kernel writes.
        The mapping is for names that cannot be keywords, such as a resource called "threads".
        """
        bindings = self._bindings
        with self._lock:
            if isinstance(kernel, Kernel):
                chosen = self._name_of(kernel), kernel.wave_size, kernel.timeout or 0, self._recorder
            else:
                chosen = None if kernel is None else str(kernel), 0, 0, self._recorder
            _native.assign(self._handle, bindings, bindings.short_cuts, {**named, **values} if named else values)
            written = bindings.stage(self.kernel(chosen[0]).resources) if bindings.late else ()
            if groups is None and type(threads) is int:
                _native.dispatch(self._handle, chosen, (None, 0), True, threads)
            elif groups is None:
                _native.dispatch(
                    self._handle, chosen, (None, 0), True, *(() if threads is None else as_counts(threads))
                )
            elif threads is not None:
                raise refusal("give either threads or groups, not both")
            elif isinstance(groups, Buffer):
                _native.dispatch(self._handle, chosen, (groups._handle, groups._offset_bytes), False)
            else:
                _native.dispatch(self._handle, chosen, (None, 0), False, *as_counts(groups))
            for slot, resource, array in written:
                slot.download(resource, array)

    def record(self, group: Counts, /, *arguments: Any, **values: Any) -> Recording:
        """Dispatches as `dispatch` does, and returns what the threads of one group did. For the CPU, unchecked."""
        kept: list[Recording | BaseException] = [refusal(f"the dispatch has no group {group}")]
        with self._lock:
            self._recorder = (kept, *(*as_counts(group), 0, 0)[:3])
            try:
                self.dispatch(*arguments, **values)
            finally:
                self._recorder = None
        if isinstance(kept[0], BaseException):
            raise kept[0]
        return kept[0]

    def _name_of(self, kernel: Kernel) -> str | None:
        for index, each in enumerate(self.info.kernels):
            if each.group_size is kernel.group_size:  # which a copy with other options shares
                return str(index)
        raise refusal(f"the kernel '{kernel.name}' belongs to another shader")

    def call(self, function: str, /, *arguments: object, **values: object) -> Any:
        """Calls an HLSL function once for each row of the arguments, which broadcast as in NumPy.

        An argument's last axes hold one vector, matrix or array; a struct is a structured array or a dict. `out`
        parameters take no argument. The result is the return value, followed in a tuple by any `out` and `inout`
        parameters. Keywords set the shader's constants and resources.
        """
        with self._lock:
            call = make_call(self._handle, self.info.functions, function, arguments)
            rows = call.make_rows()
            self.set(values)
            written = self._bindings.stage(self.info.resources)
            _native.call_function(self._handle, call.index, rows.size, rows)
            for slot, resource, array in written:
                slot.download(resource, array)
        return call.results(rows)
