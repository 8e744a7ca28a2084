"""Errors that the user can act on, which the command line shows without a traceback."""

import difflib
from collections.abc import Iterable, Mapping
from typing import TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class InputError(ValueError):
    """A setting, file or graph cannot be used. The message names the cause and the remedy."""


class UnsuitedError(InputError):
    """CHoE cannot take on this graph or task, though HOPE may."""


def unknown_name(what: str, name: object, valid: Iterable[object]) -> InputError:
    """Build the error for a name that is not among the valid ones, which it lists."""
    names = [str(each) for each in valid]
    longer = [each for each in names if str(name) and each.startswith(str(name))]
    close = sorted(longer, key=len) or difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {what} {name!r}.{hint} Valid names: {preview(names, 40)}.")


def lookup(registry: Mapping[str, T], name: str, what: str) -> T:
    """Return a registry's entry, or refuse with the valid names."""
    if name not in registry:
        raise unknown_name(what, name, registry)
    return registry[name]


def preview(values: Iterable[object], limit: int = 5) -> str:
    """List the first few values and say how many follow."""
    values = list(values)
    rest = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(str, values[:limit])) + rest


def validate(model: type[Model], values: object, what: str) -> Model:
    """Validate ``values`` against a strict model, with one short line for each fault.

    Args:
        model: A Pydantic model that forbids extra keys.
        values: What the user gave.
        what: What a key is called in messages, such as ``"setting"``.
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            place = ".".join(map(str, fault["loc"]))
            message = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                faults.append(str(unknown_name(what, place, _siblings(model, fault["loc"]))))
            elif fault["type"] == "missing":
                faults.append(f"The {what} {place!r} is missing.")
            elif fault["type"] == "value_error":
                faults.append(f"{place}: {message}" if place else message)
            else:
                faults.append(f"Invalid {what} {place!r}: {message}, not {fault['input']!r}.")
        raise InputError("\n".join(faults)) from None


def _siblings(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """The keys that are valid where ``location`` has an unknown one."""
    schema = model.model_json_schema()
    definitions = schema.get("$defs", {})

    def resolve(node: dict) -> dict:
        options = [node, *node.get("anyOf", [])]
        for option in options:
            if "$ref" in option:
                return definitions[option["$ref"].rsplit("/", 1)[1]]
        return next((option for option in options if option.get("type") in ("object", "array")), {})

    for key in location[:-1]:
        child = schema.get("properties", {}).get(key) or schema.get("items")
        schema = resolve(child or schema.get("additionalProperties") or {})
    prefix = "".join(f"{key}." for key in location[:-1])
    return [prefix + name for name in schema.get("properties", {})]
