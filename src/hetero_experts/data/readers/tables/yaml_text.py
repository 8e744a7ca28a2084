"""Reads YAML whose values stay text."""

from pathlib import Path
from typing import Any

import yaml

from hetero_experts.errors import InputError

_MOST_BYTES, _MOST_VALUES = 1_000_000, 200_000


class _TextLoader(yaml.SafeLoader):
    """Keeps ``007``, ``no`` and ``2020`` as text, as in tables, and refuses repeated keys."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, rule) for tag, rule in rules if tag.endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
        if first != "N"  # NULL is a common mark of a missing value
    }

    def construct_document(self, node: yaml.Node) -> Any:
        """An alias counts as all that it stands for."""
        pending = [node]
        for _ in range(_MOST_VALUES):
            match each := pending.pop():
                case yaml.SequenceNode():
                    pending += each.value
                case yaml.MappingNode():
                    pending += [part for pair in each.value for part in pair]
            if not pending or len(pending) > _MOST_VALUES:
                break
        if pending:
            raise InputError(f"it stands for over {_MOST_VALUES:,} values.")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name!r} is repeated", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    """Return a file's one document."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"it has over {_MOST_BYTES:,} bytes. Data belongs in the tables.")
    try:
        return yaml.load(path.read_bytes(), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"invalid YAML{line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError("this is not UTF-8 text.") from None
    except RecursionError:
        raise InputError("it is nested too deeply.") from None
