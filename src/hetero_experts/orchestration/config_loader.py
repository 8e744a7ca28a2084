"""Resolves Kedro's parameters: the preset, then ``conf/``, then ``--params``."""

from typing import Any

from kedro.config import OmegaConfigLoader
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hetero_experts.errors import InputError

INPUTS = ("dataset", "source")
"""Parameters that name what a run reads. They decide catalog paths, and are not settings."""


def folder_resolver(name_or_path: object) -> str:
    """``${folder:...}``: the one safe folder name for a data set's artifacts."""
    from hetero_experts.data.readers import folder_key

    return folder_key(str(name_or_path))


class SettingsLoader(OmegaConfigLoader):
    """Refuses unknown settings, and fills in those that are not given."""

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key != "parameters":
            return self._read(key)
        from hetero_experts.workflow.presets import (
            resolve_settings,  # `kedro --help` needs no torch
        )

        defaults = self["globals"]
        inputs = {name: str(self.runtime_params.get(name) or defaults[name]) for name in INPUTS}
        return inputs | resolve_settings(self.given_settings()).model_dump(mode="json")

    def given_settings(self) -> dict[str, Any]:
        """The settings that ``conf/`` and ``--params`` give, without the preset's."""
        from hetero_experts.workflow.presets import merge

        runtime, self.runtime_params = self.runtime_params, {}
        try:
            from_files = self._read("parameters")
        finally:
            self.runtime_params = runtime
        for name in INPUTS:
            if name in from_files:
                raise InputError(
                    f"`{name}` cannot be set in a parameters file, which the catalog does not see. "
                    f"Pass --params {name}=..., or set it in conf/local/globals.yml."
                )
            if name in runtime and not (isinstance(runtime[name], str) and runtime[name]):
                raise InputError(f"`{name}` must be a name or a path, not {runtime[name]!r}.")
        return merge(
            from_files, {key: value for key, value in runtime.items() if key not in INPUTS}
        )

    def _read(self, key: str) -> dict[str, Any]:
        try:
            return super().__getitem__(key)
        except (YAMLError, OmegaConfBaseException) as error:
            raise InputError(f"The {key} configuration cannot be read: {error}") from error
