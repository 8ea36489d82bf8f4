"""What is bound to a dispatch's shader. RenderDoc has told that in one way for all APIs since version 1.33, and before
that in one way for each."""

from types import SimpleNamespace
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

import renderdoc as rd  # type: ignore[import-not-found, unused-ignore]

from .capture import STAGE, Capture, Refusal, View, format_name


class Bound(NamedTuple):
    """One element of one of the shader's variables. `descriptor` and `sampler` have the fields of RenderDoc's."""

    name: str
    place: Tuple[int, int]  # Vulkan's set and binding
    element: Optional[int]  # in an array
    descriptor: Any
    sampler: Any = None


def describe(resource: Any, state: Any, **fields: Any) -> Any:
    """A descriptor, from the state that an older RenderDoc has for one API."""
    names = ("byteOffset", "byteSize", "firstMip", "numMips", "firstSlice", "numSlices")
    known = {name: getattr(state, name, 0) for name in names}
    known.update(resource=resource, format=None, swizzle=getattr(state, "swizzle", None))
    return SimpleNamespace(**dict(known, **fields))


def variables(reflection: Any, mapping: Any) -> Iterator[Tuple[str, Any, Any]]:
    for group in ("constantBlocks", "readOnlyResources", "readWriteResources", "samplers"):
        for variable in getattr(reflection, group):
            point = getattr(mapping, group)[variable.bindPoint]
            if getattr(variable, "bufferBacked", True) and point.bind >= 0:
                yield group, variable, point


def older_vulkan(capture: Capture, state: Any) -> Iterator[Bound]:
    sets = capture.controller.GetVulkanPipelineState().compute.descriptorSets
    for _, variable, point in variables(state.GetShaderReflection(STAGE), state.GetBindpointMapping(STAGE)):
        if point.bindset < len(sets) and point.bind < len(sets[point.bindset].bindings):
            for element, each in enumerate(sets[point.bindset].bindings[point.bind].binds):
                descriptor = describe(each.resourceResourceId, each, format=each.viewFormat)
                index = element if point.arraySize != 1 else None
                yield Bound(variable.name, (point.bindset, point.bind), index, descriptor, each)


def older_opengl(capture: Capture, state: Any) -> Iterator[Bound]:
    gl = capture.controller.GetGLPipelineState()
    for group, variable, point in variables(state.GetShaderReflection(STAGE), state.GetBindpointMapping(STAGE)):
        sampler, fields = None, {}
        if group == "readOnlyResources":
            each, own = gl.textures[point.bind], gl.samplers[point.bind]
            sampler = SimpleNamespace(addressU=own.addressS, addressV=own.addressT, addressW=own.addressR)
            sampler.mipBias = own.mipLODBias
            for name in ("filter", "compareFunction", "borderColor", "minLOD", "maxLOD"):
                setattr(sampler, name, getattr(own, name))
        elif group == "constantBlocks":
            each = gl.uniformBuffers[point.bind]
        elif variable.isTexture:
            each = gl.images[point.bind]
            fields = {"format": each.imageFormat, "firstMip": each.mipLevel, "numMips": 1}
            fields.update({} if each.layered else {"firstSlice": each.slice, "numSlices": 1})
        else:
            is_counter = variable.variableType.name == "atomic_uint"
            each = (gl.atomicBuffers if is_counter else gl.shaderStorageBuffers)[point.bind]
        yield Bound(variable.name, (0, point.bind), None, describe(each.resourceId, each, **fields), sampler)


def newer(state: Any) -> Iterator[Bound]:
    reflection = state.GetShaderReflection(STAGE)
    for declared, used in (
        (reflection.constantBlocks, state.GetConstantBlocks(STAGE)),
        (reflection.readOnlyResources, state.GetReadOnlyResources(STAGE)),
        (reflection.readWriteResources, state.GetReadWriteResources(STAGE)),
        (reflection.samplers, state.GetSamplers(STAGE)),
    ):
        for each in used:
            if each.access.index >= len(declared):
                raise Refusal("a descriptor heap is not imported")
            variable = declared[each.access.index]
            if getattr(variable, "bufferBacked", True):
                element = each.access.arrayElement if variable.bindArraySize != 1 else None
                place = variable.fixedBindSetOrSpace, variable.fixedBindNumber
                yield Bound(variable.name, place, element, each.descriptor, each.sampler)


def list_bindings(capture: Capture, state: Any) -> List[Bound]:
    if hasattr(state, "GetConstantBlocks"):
        return list(newer(state))
    if capture.api not in (rd.GraphicsAPI.Vulkan, rd.GraphicsAPI.OpenGL):
        raise Refusal("a Direct3D capture needs RenderDoc 1.33 or later")
    return list((older_vulkan if capture.api == rd.GraphicsAPI.Vulkan else older_opengl)(capture, state))


def view_of(capture: Capture, bound: Bound, is_typed: bool) -> Optional[View]:
    """None where nothing is bound."""
    each = bound.descriptor
    if each.resource in capture.textures:
        order, swizzle = rd.TextureSwizzle, each.swizzle
        channels = swizzle and (swizzle.red, swizzle.green, swizzle.blue, swizzle.alpha)
        if channels and channels != (order.Red, order.Green, order.Blue, order.Alpha):
            raise Refusal(f"the view bound to '{bound.name}' reorders its channels")
        mips, slices = (each.firstMip, each.numMips), (each.firstSlice, each.numSlices)
        return capture.texture_view(each.resource, each.format, mips, slices)
    if each.resource not in capture.lengths:
        return None
    form = format_name(each.format) if is_typed else ""
    return capture.buffer_view(each.resource, each.byteOffset, each.byteSize, form)


def sampler_keys(sampler: Any) -> Dict[str, Any]:
    """As a job says it."""
    modes, tests, filters = rd.AddressMode, rd.CompareFunction, sampler.filter
    addresses = {modes.Wrap: "wrap", modes.Mirror: "mirror", modes.MirrorOnce: "mirror-once"}
    addresses.update({modes.ClampEdge: "clamp", modes.ClampBorder: "border"})
    comparisons = {tests.Never: "never", tests.AlwaysTrue: "always", tests.Less: "less", tests.Greater: "greater"}
    comparisons.update({tests.LessEqual: "less-equal", tests.GreaterEqual: "greater-equal"})
    comparisons.update({tests.Equal: "equal", tests.NotEqual: "not-equal"})
    if getattr(sampler, "unnormalized", False) or filters.filter > rd.FilterFunction.Comparison:
        raise Refusal("a job has no sampler that counts texels, or takes a minimum or a maximum")

    def filter_name(mode: Any) -> str:
        return "point" if mode in (rd.FilterMode.Point, rd.FilterMode.NoFilter) else "linear"

    keys: Dict[str, Any] = {"filter": filter_name(filters.minify)}
    for key, mode in (("mag_filter", filters.magnify), ("mip_filter", filters.mip)):
        if filter_name(mode) != keys["filter"]:
            keys[key] = filter_name(mode)
    keys["address"] = [addresses[mode] for mode in (sampler.addressU, sampler.addressV, sampler.addressW)]
    if "border" in keys["address"]:
        is_older = hasattr(sampler, "borderColor")
        keys["border"] = list(sampler.borderColor if is_older else sampler.borderColorValue.floatValue)
    if filters.filter == rd.FilterFunction.Comparison:
        keys["compare"] = comparisons[sampler.compareFunction]
    top = 0.0 if filters.mip == rd.FilterMode.NoFilter else sampler.maxLOD
    for key, value, is_said in (
        ("lod_bias", sampler.mipBias, sampler.mipBias != 0),
        ("min_lod", sampler.minLOD, sampler.minLOD > 0),
        ("max_lod", top or 0.25, top < 16),  # a limit of 0 would always magnify
    ):
        if is_said:
            keys[key] = value
    return keys


def scalars_of(variable: Any) -> List[float]:
    types = rd.VarType
    members = {types.Float: "f32v", types.Double: "f64v", types.SInt: "s32v"}
    count = variable.rows * variable.columns
    return list(getattr(variable.value, members.get(variable.type, "u32v")))[:count]


def unbuffered_constants(capture: Capture, state: Any, are_specialised: bool) -> Dict[str, List[float]]:
    """Vulkan's specialisation constants, or OpenGL's plain uniforms, by their paths."""
    found: Dict[str, List[float]] = {}

    def add(variable: Any, path: str) -> None:
        for member in variable.members:
            _, bracket, index = member.name.rpartition("[")
            add(member, path + bracket + index if bracket and index.endswith("]") else f"{path}.{member.name}")
        if not variable.members:
            found[path] = scalars_of(variable)

    reflection = state.GetShaderReflection(STAGE)
    shader = state.GetComputePipelineObject(), reflection.resourceId, STAGE, state.GetShaderEntryPoint(STAGE)
    for index, block in enumerate(reflection.constantBlocks):
        if not block.bufferBacked and block.compileConstants == are_specialised:
            for variable in capture.controller.GetCBufferVariableContents(*shader, index, rd.ResourceId.Null(), 0, 0):
                add(variable, variable.name)
    return found
