"""A dispatch's shader as files, and what treadle makes of it."""

import json
import os
import re
import subprocess
from typing import Any, Dict, List, NamedTuple, Optional

import renderdoc as rd  # type: ignore[import-not-found, unused-ignore]

from .bindings import unbuffered_constants
from .capture import STAGE, Capture, Refusal


class Shader(NamedTuple):
    path: str  # from the job's folder
    kernel: str
    defines: List[str]
    resources: List[Dict[str, Any]]  # that the kernel uses, as `treadle info` lists them


def plain_name(text: str) -> str:
    """What a capture calls a thing may hold any character."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", text).strip("_")[:60]


def check_macros(path: str, source: str, macros: List[str]) -> None:
    """Not every compiler records the macros that it was given, and without one the source is another shader."""
    conditions = " ".join(re.findall(r"^[ \t]*#[ \t]*(?:if|ifdef|ifndef|elif)\b([^/\n]*)", source, re.M))
    known = {"defined", "VULKAN", *re.findall(r"#[ \t]*define[ \t]+(\w+)", source)}
    known.update(macro.split("=")[0] for macro in macros)
    for name in re.findall(r"\b(?!GL_|__)[A-Za-z_]\w*", conditions):
        if name not in known:
            raise Refusal(f"{path} tests the macro {name}, and the capture does not say whether it was defined")


class Shaders:
    def __init__(self, capture: Capture, folder: str, command: str, warnings: List[str]) -> None:
        self.capture, self.folder, self.command, self.warnings = capture, folder, command, warnings
        self.known: Dict[Any, Shader] = {}
        self.folders: Dict[Any, str] = {}

    def find(self, state: Any, named_file: Optional[str]) -> Shader:
        reflection = state.GetShaderReflection(STAGE)
        if not reflection:
            raise Refusal("no compute shader is bound")
        if reflection.pointerTypes:
            raise Refusal("the shader follows buffer addresses, which mean nothing outside the capture")
        constants = unbuffered_constants(self.capture, state, True)
        defines = [f"{re.sub('^specID', '', name)}={values[0]}" for name, values in constants.items()]
        key = reflection.resourceId, reflection.entryPoint, named_file, tuple(defines)
        if key not in self.known:
            self.known[key] = self.choose(reflection, named_file, defines)
        return self.known[key]

    def choose(self, reflection: Any, named_file: Optional[str], defines: List[str]) -> Shader:
        debugging = reflection.debugInfo
        flags = " ".join(flag.value for flag in debugging.compileFlags.flags if flag.name == "@cmdline")
        macros = [macro.strip('"') for macro in re.findall(r'(?:^|\s)[-/]D\s*("[^"]*"|\S+)', flags)]
        macros += [each.decode() for each in re.findall(rb"define-macro ([ -~]+)", bytes(reflection.rawBytes))]
        if named_file:
            return self.inspect(named_file, reflection, macros + defines)
        is_spirv = reflection.encoding == rd.ShaderEncoding.SPIRV
        language = debugging.encoding if is_spirv else reflection.encoding
        folder = self.folder_for(reflection)
        # HLSL that was compiled for Vulkan has Vulkan's packing. Its module shows the source in findings all the same.
        if debugging.files and (language == rd.ShaderEncoding.GLSL or not is_spirv):
            extension = ".comp" if language == rd.ShaderEncoding.GLSL else ".hlsl"
            try:
                path = self.write_sources(folder, debugging, extension)
                if is_spirv:
                    check_macros(path, "\n".join(file.contents for file in debugging.files), macros)
                return self.inspect(path, reflection, macros + defines)
            except Refusal as refusal:
                if not is_spirv:
                    raise
                self.warnings.append(f"the job uses a shader's SPIR-V and not its source, since {refusal}")
        if not is_spirv:
            raise Refusal("the capture lacks the shader's source; name its file with --shader")
        return self.inspect(self.write(f"{folder}/shader.spv", bytes(reflection.rawBytes)), reflection, defines)

    def folder_for(self, reflection: Any) -> str:
        label = plain_name(self.capture.names.get(reflection.resourceId, "")) or "shader"
        return self.folders.setdefault(reflection.resourceId, f"{label}{len(self.folders) + 1}")

    def write(self, path: str, data: bytes) -> str:
        os.makedirs(os.path.dirname(os.path.join(self.folder, path)), exist_ok=True)
        with open(os.path.join(self.folder, path), "wb") as file:
            file.write(data)
        return path

    def write_sources(self, folder: str, debugging: Any, extension: str) -> str:
        """Each keeps its place among the others, inside the folder. Gives the one that includes the rest."""
        names = [[part for part in re.split(r"[\\/:]", file.filename) if part.strip(".")] for file in debugging.files]
        shared = len(os.path.commonprefix([name[:-1] for name in names]))
        paths = ["/".join([folder, *(name[shared:] or ["source"])]) for name in names]
        first: int = max(debugging.editBaseFile, 0)
        if not paths[first].endswith((extension, ".compute")):
            paths[first] = os.path.splitext(paths[first])[0] + extension
        for path, file in zip(paths, debugging.files):
            text = re.sub(r"\A(// OpModuleProcessed .*\n)+(#line 1\n)?", "", file.contents)  # glslang's preface
            self.write(path, text.encode())
        return paths[first]

    def inspect(self, path: str, reflection: Any, defines: List[str]) -> Shader:
        words = [self.command, "info", "--json", os.path.join(self.folder, path), *(f"-D{each}" for each in defines)]
        info = json.loads(subprocess.run(words, stdout=subprocess.PIPE).stdout.decode() or "{}")
        if info.get("exit_code") != 0:
            fault: Any = next((each for each in info.get("diagnostics", []) if each["severity"] == "error"), {})
            raise Refusal(f"treadle does not compile {path}: line {fault.get('line', 0)}: {fault.get('message')}")
        kernels = [each for each in info["kernels"] if each["name"] == reflection.entryPoint] or info["kernels"]
        if len(kernels) != 1:
            raise Refusal(f"{path} has no kernel named '{reflection.entryPoint}'")
        captured = list(reflection.dispatchThreadsDimension)
        if all(captured) and not defines and kernels[0]["group_size"] != captured:
            raise Refusal(f"{path} has groups of {kernels[0]['group_size']}, and the captured shader of {captured}")
        used = {each["name"]: each for each in info["resources"] if each["name"] in kernels[0]["resources"]}
        return Shader(path, kernels[0]["name"], defines, list(used.values()))
