"""Calling one function: broadcasting the arguments into rows, and unpacking the results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._dtypes import SCALARS, Array, Shape, as_numbers, as_seen, describe, dtype_of, innermost, value_shape
from ._errors import refusal
from ._reflection import Function, Member, Type


class Unfit(Exception):
    """Why an argument cannot be passed to a parameter."""


class Argument:
    """A value as one parameter takes it: the arrays that go into the rows, by their paths of field names."""

    def __init__(self, parameter: Member, value: object) -> None:
        self.parts: list[tuple[tuple[str, ...], Array]] = []
        self.batches: list[Shape] = []
        self._take((parameter.name,), parameter.type, value, ())

    def _take(self, path: tuple[str, ...], type: Type, value: object, outer_axes: Shape) -> None:
        axes, leaf = outer_axes + value_shape(type), innermost(type)
        name = ".".join(path)
        if leaf.shape == "struct":
            members = _members_of(value, name, leaf)
            for member in leaf.members:
                self._take((*path, member.name), member.type, members[member.name], axes)
            return
        array = as_seen(as_numbers(value))
        if array.dtype.kind not in "biuf":
            raise Unfit(f"'{name}' takes numbers, not {describe(array.dtype)}")
        batch_axes = array.ndim - len(axes)
        if array.ndim and (batch_axes < 0 or array.shape[batch_axes:] != axes):
            raise Unfit(f"'{name}' takes shape {('...', *axes)}, not {array.shape}".replace("'...'", "..."))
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


def _convert(array: Array, scalar: str, name: str) -> Array:
    """Real numbers are rounded to the parameter's precision. Integers have to be exact."""
    if scalar == "bool":
        return np.asarray(array != 0)
    if SCALARS[scalar].kind == "f" or array.dtype == SCALARS[scalar]:
        return array
    with np.errstate(invalid="ignore"):
        converted = array.astype(SCALARS[scalar])
    if (changed := (converted != array) | ((converted < 0) != (array < 0))).any():
        raise Unfit(f"'{name}' is of type {scalar}, which cannot hold {array[changed].flat[0]}")
    return converted


def _inputs(function: Function) -> list[Member]:
    return [member for member in function.row.members if member.is_input and member.name != "return"]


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


# The parameter's type that suits a dtype best. NumPy's float64 is what any real number comes as.
_NATURAL = {dtype: index for index, (name, dtype) in enumerate(SCALARS.items()) if name != "bool"}
_NATURAL |= {np.dtype(bool): list(SCALARS).index("bool"), np.dtype("f8"): list(SCALARS).index("float")}


def _outline(value: object) -> tuple[object, ...]:
    """The fields of a treadle_argument."""
    first = value
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if isinstance(first, Mapping):
        return 0, 0, 0, ",".join(first), 0
    array = as_seen(as_numbers(value))
    is_whole = array.dtype.kind in "iu"
    natural = _NATURAL.get(np.dtype("i4") if isinstance(first, int) and is_whole else array.dtype, 0)
    extremes = (array.min(), array.max()) if is_whole and array.size else (0, 0)
    return natural, *extremes, ",".join(array.dtype.names or ()) or None, min(array.ndim, 8), *array.shape[-8:]


def make_call(shader: object, functions: Sequence[Function], name: str, values: Sequence[object]) -> Call:
    index = _native.shader_find_function(shader, name, [_outline(value) for value in values])
    function = functions[index]
    try:
        return Call(index, function, values)
    except Unfit as reason:
        problem = f"'{name}' cannot be called with these arguments"
        raise refusal(problem, f"{function.signature}: {reason}", kind="type", where=function.location) from None
