"""Exceptions and warnings. Each carries the diagnostics that its message was made from."""

import inspect
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from . import _native
from ._reflection import Location


@dataclass(frozen=True)
class Note:
    message: str
    location: Location = field(default_factory=Location)


@dataclass(frozen=True)
class ThreadId:
    group: tuple[int, ...]  # SV_GroupID
    thread: tuple[int, ...]  # SV_GroupThreadID


@dataclass(frozen=True)
class Diagnostic:
    """A compile error, a refused call or a finding of the checker."""

    severity: Literal["error", "warning"]
    kind: str
    message: str
    location: Location
    notes: tuple[Note, ...] = ()
    help: str | None = None
    resource: str | None = None
    count: int = 1
    threads: tuple[ThreadId, ...] = ()


class Diagnosed(Exception):
    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class ShaderWarning(Diagnosed, UserWarning):
    """The compiler or the checker saw something suspect, which did not stop the work."""


class Error(Diagnosed):
    """The base of treadle's errors."""


class CompileError(Error):
    """The shader cannot be read or compiled."""


class UsageError(Error, ValueError):
    """A name, an array or a count does not fit the shader."""


class CheckError(Error):
    """The checker found a fault. The dispatch ran to its end."""


class UnsupportedError(Error):
    """The request is valid, but beyond treadle or this device."""


class DeviceError(Error):
    """The device is missing or was lost."""


class OutOfMemoryError(Error):
    """The host or the device has too little memory."""


class TimedOutError(Error):
    """The dispatch ran past the device's timeout. The device stays usable."""


class CancelledError(Error):
    """Device.cancel stopped the dispatch. The device stays usable."""


def _read_location(record: dict[str, Any]) -> Location:
    return Location(*(record[each.name] for each in fields(Location)))


def _read_diagnostic(record: dict[str, Any]) -> Diagnostic:
    return Diagnostic(
        **{key: record[key] for key in ("severity", "kind", "message", "help", "resource")},
        location=_read_location(record),
        notes=tuple(Note(note["message"], _read_location(note)) for note in record["notes"]),
        count=int(record["count"]),
        threads=tuple(ThreadId(tuple(each["group"]), tuple(each["thread"])) for each in record["threads"]),
    )


def _depth_of_caller() -> int:
    """The stack level at which a warning points to the user's code."""
    depth, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        depth, frame = depth + 1, frame.f_back
    return depth


def deliver(error_name: str, reports: list[tuple[str, str]]) -> None:
    """Called by the native module with the text and the JSON of each report. CheckError means the call succeeded."""
    message = "".join(text for text, _ in reports).rstrip("\n")
    diagnostics = [_read_diagnostic(record) for _, listed in reports for record in json.loads(listed)]
    if error_name != "CheckError" or any(each.severity == "error" for each in diagnostics):
        raise globals()[error_name](message or "out of memory", diagnostics)
    warnings.warn(ShaderWarning(message, diagnostics), stacklevel=_depth_of_caller())


def refusal(
    message: str,
    *notes: str,
    kind: str = "usage",
    help: str | None = None,
    where: Location | None = None,
    resource: str | None = None,
) -> UsageError:
    """An error of the package's own, in the library's form."""
    place = f"{where.file}:{where.line}:{where.column}: " if where and where.line else ""
    lines = [f"{place}error: {message} [{kind}]", *(f"note: {note}" for note in notes)]
    if help:
        lines.append(f"help: {help}")
    diagnostic = Diagnostic("error", kind, message, where or Location(), tuple(map(Note, notes)), help, resource)
    return UsageError("\n".join(lines), [diagnostic])


def unknown_name(what: str, name: str, known: Iterable[str]) -> UsageError:
    names = list(dict.fromkeys(known))
    if nearest := _native.suggest_name(name, tuple(map(str.encode, names))):
        hint = f"did you mean '{nearest}'?"
    else:
        hint = f"it has: {', '.join(names[:12]) or 'none'}{', ...' if len(names) > 12 else ''}"
    return refusal(f"the shader has no {what} '{name}'", kind="name", help=hint)
