"""Writes the job. A resource of it stands for one view of the capture's. It carries on from step to step for as long as
only dispatches change it; where anything else has, the next step gets a new one with the captured bytes."""

import json
import os
import re
import shutil
import struct
import tempfile
from typing import Any, Dict, List, NamedTuple, Optional, Tuple

import renderdoc as rd  # type: ignore[import-not-found, unused-ignore]

from .bindings import Bound, list_bindings, sampler_keys, unbuffered_constants, view_of
from .capture import Capture, Refusal, ReplayRefusal, View
from .shaders import Shader, Shaders, plain_name

Keys = Dict[str, Any]

HEADER = """# Imported from a RenderDoc capture. Each expect step holds what the GPU wrote.
# Where the order of threads decides a result, add `unordered: true` to its entry, or remove it.
"""
LISTED_WORD_LIMIT = 32
NO_FILTER = rd.FilterMode.NoFilter
REAL_TYPE = re.compile(r"\b(d?vec|d?mat|f16|float|half|double|min16float)")


class Use(NamedTuple):
    variable: str
    declared: Keys
    view: View
    sampler: Keys
    counter: Any  # a View, the value after the dispatch, or None


def flow(value: Any) -> str:
    """One line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, float):  # the fewest digits that give this float
        texts = (repr(float(f"{value:.{digits}g}")) for digits in range(1, 10))
        return next((text for text in texts if struct.pack("f", float(text)) == struct.pack("f", value)), repr(value))
    is_plain = isinstance(value, str) and re.fullmatch(r"(?!(null|true|false)$)[A-Za-z_][\w./-]*", value, re.A | re.I)
    return value if is_plain else json.dumps(value).replace("$", "$$")


def has_reals(declared: Keys) -> bool:
    parts = [*declared.get("members", []), *declared.get("header", {}).get("members", [])]
    return bool(REAL_TYPE.search(declared.get("type") or declared["declaration"])) or any(map(has_reals, parts))


def tolerance(use: Use) -> float:
    """Devices round differently, and may store either of the two nearest values of a narrow format."""
    form = use.view.format
    if not form:
        return 1e-4 if has_reals(use.declared) else 0
    steps = {"i": 0, "rg11b10f": 0.04, "16f": 1e-3, "10a2": 1e-3, "8": 4e-3, "8-snorm": 8e-3}
    return next((step for ending, step in steps.items() if form.endswith(ending)), 1e-4)


def listed_words(declared: Keys, data: bytes) -> Optional[List[float]]:
    """A small block of 32-bit numbers, so that they can be read and changed in the job."""
    codes = ["i"] * -(-max(member["offset"] + member["size"] for member in declared["members"]) // 4)
    for member in declared["members"]:
        if "members" in member or re.search(r"^d|8|16|64", re.sub(r"\[.*", "", member["type"])):
            return None
        first, count = member["offset"] // 4, member["size"] // 4
        codes[first : first + count] = ("f" if has_reals(member) else "I" if member["type"][0] == "u" else "i") * count
    words = list(struct.unpack_from("<" + "".join(codes), data))
    is_exact = all(word == 0 or 1e-37 < abs(word) < 1e38 for word in words)
    return words if len(words) <= LISTED_WORD_LIMIT and is_exact else None


class Job:
    def __init__(self, capture: Capture, shaders: Shaders) -> None:
        self.capture, self.shaders = capture, shaders
        self.resources: Dict[str, Keys] = {}
        self.contents: Dict[Any, Tuple[str, List[bytes]]] = {}  # by view and layout: a name, and what it holds by now
        self.samplers: Dict[str, Keys] = {}  # that textures carry
        self.lines: List[str] = []

    def write(self, name: str, data: bytes) -> str:
        return self.shaders.write(f"data/{name}.bin", data)

    def declare(self, wanted: str, keys: Keys) -> str:
        stem = re.sub(r"^(?=\d|$)", "_", plain_name(wanted))
        taken = {name.lower() for name in self.resources}  # as some file systems compare them
        names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
        name = next(name for name in names if name.lower() not in taken)
        self.resources[name] = keys
        return name

    def key_of(self, use: Use) -> Any:
        layout = [use.declared.get(part) for part in ("kind", "stride", "members", "header")]
        shape = re.findall(r"Cube|Array|buffer of \w+", use.declared["declaration"])
        return use.view, json.dumps([layout, shape])

    def resource_for(self, use: Use, levels: List[bytes]) -> str:
        name, held = self.contents.get(self.key_of(use), ("", []))
        if held == levels and (not use.sampler or self.samplers.setdefault(name, use.sampler) == use.sampler):
            self.resources[name].update(use.sampler)
            return name
        keys: Keys = {}
        name = self.declare(self.capture.names.get(use.view.resource, use.variable), keys)
        keys["file"] = self.write(name, levels[0])
        if use.view.format:
            keys["format"] = use.view.format
        if use.view.resource in self.capture.textures:
            keys.update(size=self.capture.size(use.view), **use.sampler)
        if use.sampler:
            self.samplers[name] = use.sampler
        for mip, data in enumerate(levels[1:], 1):
            keys["mips"] = len(levels)
            level = {"format": use.view.format, "size": self.capture.size(use.view._replace(mips=use.view.mips[mip:]))}
            source = self.declare(f"{name}_mip{mip}", level)
            level["file"] = self.write(source, data)
            self.lines.append(f"  - copy: {flow({'from': source, 'to': f'{name}@{mip}'})}")
        self.contents[self.key_of(use)] = name, levels
        return name

    def matches(self, declared: Keys, bindings: List[Bound]) -> List[Tuple[str, Bound]]:
        """With the name that treadle binds each by."""
        name = declared["name"]
        names = {name, declared.get("other_name")}
        found = []
        for each in bindings:
            index = "" if each.element is None else f"[{each.element}]"
            if self.capture.api == rd.GraphicsAPI.Vulkan and "slot" in declared:
                is_same = each.place == (declared.get("space", 0), declared["slot"])
                is_same &= "[" not in name or name.endswith(index)
            else:
                is_same = each.name in names or each.name + index in names
            if is_same:
                found.append((name if "[" in name else name + index, each))
        return found

    def counter_of(self, bound: Bound, bindings: List[Bound]) -> Any:
        if self.capture.api != rd.GraphicsAPI.Vulkan:
            return bound.descriptor.bufferStructCount
        for each in bindings:
            if each.name in (f"counter.var.{bound.name}", f"{bound.name}_counter", f"{bound.name}@count"):
                return self.capture.buffer_view(each.descriptor.resource, each.descriptor.byteOffset, 4)
        raise Refusal(f"the capture does not name the counter of '{bound.name}'")

    def uses_of(self, shader: Shader, state: Any, step: Keys) -> List[Use]:
        """What lies in no resource goes straight into the step."""
        bindings = list_bindings(self.capture, state)
        uses: List[Use] = []
        for declared in shader.resources:
            kind, found = declared["kind"], self.matches(declared, bindings)
            if kind == "constants" and not found and self.capture.api == rd.GraphicsAPI.Vulkan:
                self.add_constants(step, declared, bytes(self.capture.controller.GetVulkanPipelineState().pushconsts))
                continue
            if declared["name"] == "$Globals" and not found:
                step["set"] = unbuffered_constants(self.capture, state, False)
                continue
            if "atomic_uint" in declared["declaration"]:
                sharing = [each for each in shader.resources if each["declaration"] == declared["declaration"]]
                if sum(each["slot"] == declared["slot"] for each in sharing) > 1:
                    raise Refusal(f"RenderDoc does not say where in its buffer the counter '{declared['name']}' lies")
            count = len(uses) + len(step["bind"])
            for variable, bound in found:
                if kind == "sampler":
                    keys = sampler_keys(bound.sampler)
                    twin = next((name for name, known in self.resources.items() if known == keys), None)
                    step["bind"][variable] = twin or self.declare(variable, keys)
                    continue
                view = view_of(self.capture, bound, kind == "typed-buffer")
                if view and kind == "structured-buffer" and declared["stride"]:
                    spare = (view.length - declared.get("header", {}).get("size", 0)) % declared["stride"]
                    view = view._replace(length=view.length - spare)
                if view and kind == "constants":
                    view = view._replace(length=min(view.length, declared["size"]))
                if view:
                    is_sampled = kind == "texture" and bound.sampler and bound.sampler.filter.minify != NO_FILTER
                    counter = self.counter_of(bound, bindings) if declared["has_counter"] else None
                    uses.append(
                        Use(variable, declared, view, sampler_keys(bound.sampler) if is_sampled else {}, counter)
                    )
            if count == len(uses) + len(step["bind"]):
                raise Refusal(f"nothing in the capture is bound to '{declared['name']}'")
        return uses

    def add_constants(self, step: Keys, declared: Keys, data: bytes) -> None:
        data = data[: declared["size"]].ljust(declared["size"], b"\0")
        words = listed_words(declared, data)
        step["raw"][declared["name"]] = words or self.write(f"{plain_name(declared['name'])}-{step['event']}", data)

    def read_counter(self, counter: Any) -> int:
        return int.from_bytes(self.capture.read(counter)[0], "little") if isinstance(counter, View) else int(counter)

    def expectations(self, use: Use, name: str, event: int, counter: Optional[int]) -> Keys:
        levels = self.capture.read(use.view)
        self.contents[self.key_of(use)] = name, levels
        entry: Keys = {"tolerance": tolerance(use)} if tolerance(use) else {}
        if counter is None:
            return {name: dict(file=self.write(f"{name}-after-{event}", levels[0]), **entry)}
        del self.contents[self.key_of(use)]  # its order is the GPU's own
        appended = levels[0][: counter * use.declared["stride"]]
        expected: Keys = {f"{name}.counter": counter}
        if appended:
            expected[name] = dict(file=self.write(f"{name}-after-{event}", appended), unordered=True, **entry)
        return expected

    def add_dispatch(self, action: Any, state: Any, named_file: Optional[str]) -> None:
        event = action.eventId
        if any(action.dispatchBase):
            raise Refusal("a job has no dispatch that starts past the first group")
        shader = self.shaders.find(state, named_file)
        step: Keys = {"event": event, "bind": {}, "raw": {}}
        uses = self.uses_of(shader, state, step)
        before = self.capture.go_to(event - 1)
        names = {}
        for use in uses:
            levels = self.capture.read(use.view)
            if use.declared["kind"] == "constants":
                self.add_constants(step, use.declared, levels[0])
                continue
            step["bind"][use.variable] = names[use.variable] = self.resource_for(use, levels)
            if use.counter is not None:
                start = use.counter if isinstance(use.counter, View) else self.counter_before(use, before)
                self.lines.append(f"  - counter: {flow({names[use.variable]: self.read_counter(start)})}")

        self.capture.go_to(event)
        expected: Keys = {}
        for use in uses:
            if use.declared["writable"]:
                counter = None if use.counter is None else self.read_counter(use.counter)
                expected.update(self.expectations(use, names[use.variable], event, counter))
        self.lines.append(f"  - dispatch: {flow(shader.kernel)}  # event {step.pop('event')}")
        keys = dict(shader=shader.path, defines=shader.defines, groups=list(action.dispatchDimension), **step)
        self.lines += [f"    {key}: {flow(value)}" for key, value in keys.items() if value]
        if expected:
            self.lines += ["  - expect:", *(f"      {flow(name)}: {flow(entry)}" for name, entry in expected.items())]

    def counter_before(self, use: Use, state: Any) -> int:
        """Direct3D tells a counter's value only with the binding."""
        for _, each in self.matches(use.declared, list_bindings(self.capture, state)):
            if each.descriptor.resource == use.view.resource:
                return int(each.descriptor.bufferStructCount)
        raise Refusal(f"the capture does not give the counter of '{use.variable}' before the dispatch")

    def text(self) -> str:
        resources = "".join(f"  {flow(name)}: {flow(keys)}\n" for name, keys in self.resources.items())
        return HEADER + (f"resources:\n{resources}" if resources else "") + "steps:\n" + "\n".join(self.lines) + "\n"


def import_capture(
    capture: Capture, folder: str, command: str, events: Optional[range], files: Dict[str, str], warnings: List[str]
) -> int:
    """Gives the number of dispatches. `files` names the source of the shader at an event, or at "" of every one."""
    folder = os.path.abspath(folder)
    if os.path.exists(folder) and os.listdir(folder):
        raise Refusal(f"the folder '{folder}' is not empty")
    everything = capture.dispatches()
    actions = [action for action in everything if events is None or action.eventId in events]
    if not actions:
        listed = ", ".join(str(action.eventId) for action in everything[:20])
        raise Refusal(
            f"no dispatch is among those events; there are some at {listed}" if listed else "it has no dispatch"
        )
    sources = {"": files.get("")}
    for event in set(files) - {""}:
        if int(event) not in (action.eventId for action in everything):
            raise Refusal(f"event {event} is not a dispatch")
        sources[str(capture.go_to(int(event)).GetShader(rd.ShaderStage.Compute))] = files[event]

    os.makedirs(os.path.dirname(folder), exist_ok=True)
    scratch = tempfile.mkdtemp(prefix=".importing-", dir=os.path.dirname(folder))
    try:
        job, count = Job(capture, Shaders(capture, scratch, command, warnings)), 0
        for action in actions:
            state = capture.go_to(action.eventId)
            source = sources.get(str(state.GetShader(rd.ShaderStage.Compute)), sources[""])
            try:
                job.add_dispatch(action, state, source and os.path.relpath(source, folder).replace(os.sep, "/"))
                count += 1
            except ReplayRefusal:
                raise
            except Refusal as refusal:
                warnings.append(f"the dispatch at event {action.eventId} is left out: {refusal}")
        if not count:
            raise Refusal("none of its dispatches can be imported")
        job.shaders.write("job.yaml", job.text().encode())
        os.makedirs(folder, exist_ok=True)
        for name in sorted(os.listdir(scratch), key="job.yaml".__eq__):
            os.rename(os.path.join(scratch, name), os.path.join(folder, name))
        return count
    finally:
        shutil.rmtree(scratch)
