"""Calling one function: choosing the overload, broadcasting the arguments into rows, and unpacking the results."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._dtypes import SCALARS, Array, Shape, as_seen, describe, dtype_of, innermost, value_shape
from ._errors import refusal, unknown_name
from ._reflection import Function, Member, Type


class Unfit(Exception):
    """Why an argument cannot be passed to a parameter."""


class Argument:
    """A value as one parameter takes it: the arrays that go into the rows, by their paths of field names."""

    def __init__(self, parameter: Member, value: object) -> None:
        self.parts: list[tuple[tuple[str, ...], Array]] = []
        self.batches: list[Shape] = []
        self.splats = self.conversions = self.axes_taken = 0
        self._take((parameter.name,), parameter.type, value, ())

    def _take(self, path: tuple[str, ...], type: Type, value: object, outer_axes: Shape) -> None:
        axes, leaf = outer_axes + value_shape(type), innermost(type)
        name = ".".join(path)
        if leaf.shape == "struct":
            members = _members_of(value, name, leaf)
            for member in leaf.members:
                self._take((*path, member.name), member.type, members[member.name], axes)
            return
        array = as_seen(np.asarray(value))
        if array.dtype.kind not in "biuf":
            raise Unfit(f"'{name}' takes numbers, not {describe(array.dtype)}")
        batch_axes = array.ndim - len(axes)
        if array.ndim and (batch_axes < 0 or array.shape[batch_axes:] != axes):
            raise Unfit(f"'{name}' takes shape {('...', *axes)}, not {array.shape}".replace("'...'", "..."))
        self.splats += batch_axes < 0
        self.axes_taken += len(axes)
        self.conversions += _conversion_cost(array, leaf.scalar)
        self.batches.append(array.shape[: max(batch_axes, 0)])
        self.parts.append((path, _convert(array, leaf.scalar, name)))


def _members_of(value: object, name: str, struct: Type) -> Mapping[str, object]:
    wanted = [member.name for member in struct.members]
    if isinstance(value, list | tuple) and value:
        items = [_members_of(item, name, struct) for item in value]
        return {field: [item[field] for item in items] for field in wanted}
    if isinstance(value, Mapping):
        members = value
    else:
        array = np.asarray(value)
        members = {field: array[field] for field in array.dtype.names or ()}
    if set(members) != set(wanted):
        raise Unfit(f"'{name}' takes a dict or structured array with the fields {wanted}, not {list(members)}")
    return members


# For each kind of NumPy number, the shader's scalars from the best match to the worst.
_PREFERENCES = {
    "b": ("bool", "int", "uint", "float", "double"),
    "i": ("int", "uint", "float", "double", "bool"),
    "u": ("uint", "int", "float", "double", "bool"),
    "f": ("float", "double", "int", "uint", "bool"),
}


def _conversion_cost(array: Array, scalar: str) -> int:
    return _PREFERENCES[array.dtype.kind].index(scalar)


def _convert(array: Array, scalar: str, name: str) -> Array:
    """Real numbers are rounded to the parameter's precision. Integers have to be exact."""
    if scalar == "bool":
        return np.asarray(array != 0)
    if scalar in ("float", "double") or array.dtype == SCALARS[scalar]:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(SCALARS[scalar])
    if (changed := converted != array).any():
        raise Unfit(f"'{name}' is of type {scalar}, which cannot hold {array[changed].flat[0]}")
    return converted


def _inputs(function: Function) -> list[Member]:
    return [member for member in function.row.members if member.is_input and member.name != "return"]


def _spellings(function: Function) -> set[str]:
    types = ",".join(member.type.name for member in function.row.members if member.name != "return")
    return {function.name, f"{function.name}({types})", _squeeze(function.signature)}


def _squeeze(signature: str) -> str:
    return re.sub(r"\s", "", signature)


class Call:
    """One overload, with arguments that fit it."""

    def __init__(self, index: int, function: Function, values: Sequence[object]) -> None:
        inputs = _inputs(function)
        if len(values) != len(inputs):
            raise Unfit(f"it takes {len(inputs)} argument{'s' * (len(inputs) != 1)}, not {len(values)}")
        self.index, self.function = index, function
        self.arguments = [Argument(*pair) for pair in zip(inputs, values, strict=True)]
        batches = [batch for argument in self.arguments for batch in argument.batches]
        try:
            self.batch: Shape = np.broadcast_shapes(*batches)
        except ValueError:
            raise Unfit(f"the arguments' leading axes do not broadcast: {', '.join(map(str, batches))}") from None

    def cost(self) -> tuple[int, int, int]:
        """An array of shape (n, 3) means n float3 rather than 3n floats, and a lone number means a scalar."""
        return (
            sum(argument.splats for argument in self.arguments),
            -sum(argument.axes_taken for argument in self.arguments),
            sum(argument.conversions for argument in self.arguments),
        )

    def make_rows(self) -> Array:
        rows = np.zeros(self.batch, dtype_of(self.function.row))
        for argument in self.arguments:
            for path, array in argument.parts:
                field = rows
                for name in path:
                    field = field[name]
                as_seen(field)[...] = array
        return rows

    def results(self, rows: Array) -> Any:
        """The return value and then the out parameters: one of them bare, several in a tuple."""
        members = self.function.row.members
        outputs = [member for member in members if member.name == "return"]
        outputs += [member for member in members if member.is_output and member.name != "return"]
        values = tuple(_unpack(rows[member.name], innermost(member.type)) for member in outputs)
        return values if len(values) > 1 else values[0] if values else None


def _unpack(field: Array, type: Type) -> Any:
    if type.shape == "struct":
        return field.copy()[()]
    return as_seen(field).astype(bool if type.scalar == "bool" else SCALARS[type.scalar], order="C")[()]


def choose_overload(functions: Sequence[Function], name: str, values: Sequence[object]) -> Call:
    bare_name = name.partition("(")[0].split()[-1] if "(" in name[1:] else name
    overloads = [(index, each) for index, each in enumerate(functions) if each.name == bare_name]
    if not overloads:
        raise unknown_name("function with plain parameters called", bare_name, (each.name for each in functions))
    calls, reasons = [], []
    for index, function in overloads:
        try:
            if _squeeze(name) not in _spellings(function):
                raise Unfit("its signature differs")
            calls.append(Call(index, function, values))
        except Unfit as reason:
            reasons.append(f"{function.signature}: {reason}")
    where = overloads[0][1].location
    if not calls:
        raise refusal(f"'{name}' cannot be called with these arguments", *reasons, kind="type", where=where)
    least = min(call.cost() for call in calls)
    best = [call for call in calls if call.cost() == least]
    if len(best) > 1:
        signatures = [call.function.signature for call in best]
        help = f"name one by its signature, as in shader.call('{signatures[0]}', ...)"
        raise refusal(f"these arguments fit several overloads of '{name}'", *signatures, help=help, where=where)
    return best[0]
