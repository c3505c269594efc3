"""The proto's enums by their short names, such as "cover" for FIT_COVER."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from gridfill.v1 import gridfill_pb2 as pb


def plain(name: object) -> str:
    """As in the command, letter case, spaces, "-" and "_" do not matter in a name."""
    return re.sub(r"[-_\s]", "", str(name)).lower()


def choose(name: object, choices: Collection[str], what: str) -> str:
    """The choice that `name` spells."""
    for choice in choices:
        if plain(choice) == plain(name):
            return choice
    raise ValueError(f"{what} must be one of {', '.join(choices)}, not {name!r}")


def _number(field: Any, name: Any) -> int:
    unspecified, *values = field.enum_type.values
    if field.enum_type == pb.ImageFormat.DESCRIPTOR:  # its later values describe only sources
        values = [value for value in values if value.number <= pb.IMAGE_FORMAT_AVIF]
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    choices: dict[str, int] = {v.name.removeprefix(prefix).lower(): v.number for v in values}
    return choices[choose(name, choices, field.name)]


def message_fields(descriptor: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments for a message's constructor, with short enum names replaced at any depth."""
    arguments = {}
    for name, value in fields.items():
        field = descriptor.fields_by_name.get(name)
        if field is None:
            known = ", ".join(descriptor.fields_by_name)
            raise TypeError(f"{descriptor.name} has no field {name!r}, only {known}")
        if value is None:
            continue
        if field.is_repeated:
            items = value.split(",") if isinstance(value, str) else value
            arguments[name] = [_value(field, item) for item in items]
        else:
            arguments[name] = _value(field, value)
    return arguments


def _value(field: Any, value: Any) -> Any:
    if field.enum_type:
        return _number(field, value)
    if field.message_type and isinstance(value, Mapping):
        return message_fields(field.message_type, value)
    return value
