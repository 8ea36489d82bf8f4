"""Runs HLSL, Effects, Unity, GLSL and SPIR-V compute shaders on NumPy arrays.

shader = treadle.load("add.hlsl")
shader.dispatch("Add", threads=len(b), A=a, B=b, scale=2.0)
luma = shader.call("Luma", colours)
"""

import os
import sys

if sys.platform == "win32":
    os.add_dll_directory(os.path.join(os.path.dirname(__file__), "bin"))

from . import _native
from ._coverage import Coverage
from ._device import Device, compile, devices, load
from ._errors import (
    CancelledError,
    CheckError,
    CompileError,
    DeviceError,
    Diagnostic,
    Error,
    Note,
    OutOfMemoryError,
    ShaderWarning,
    ThreadId,
    TimedOutError,
    UnsupportedError,
    UsageError,
)
from ._reflection import (
    DeviceInfo,
    Event,
    Function,
    Kernel,
    LineTime,
    Location,
    Member,
    Recording,
    Resource,
    ShaderInfo,
    Type,
)
from ._resources import Attribute, Buffer, Sampler, Texture
from ._shader import Shader

__version__ = _native.version
__all__ = [
    "Attribute",
    "Buffer",
    "CancelledError",
    "CheckError",
    "CompileError",
    "Coverage",
    "Device",
    "DeviceError",
    "DeviceInfo",
    "Diagnostic",
    "Error",
    "Event",
    "Function",
    "Kernel",
    "LineTime",
    "Location",
    "Member",
    "Note",
    "OutOfMemoryError",
    "Recording",
    "Resource",
    "Sampler",
    "Shader",
    "ShaderInfo",
    "ShaderWarning",
    "Texture",
    "ThreadId",
    "TimedOutError",
    "Type",
    "UnsupportedError",
    "UsageError",
    "compile",
    "devices",
    "load",
]

# Tracebacks and pickles use the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
