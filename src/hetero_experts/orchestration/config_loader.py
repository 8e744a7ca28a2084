"""Resolves Kedro's parameters: the preset, then ``conf/``, then ``--params``."""

import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from kedro.config import MissingConfigException, OmegaConfigLoader
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hetero_experts.errors import InputError, unknown_name, validate
from hetero_experts.orchestration.folders import BUNDLED_CONF, project_folder

GRAPHS = ("dataset", "source")
INPUTS = (*GRAPHS, "study")
"""Parameters that name what a run reads. They decide catalog paths, and are not settings."""

TRAINED_ON = "trained_on"
"""The same for the pipeline ``prediction``, when its models are another data set's."""

STUDY_NAME = re.compile(r"[A-Za-z0-9_-]+")


def folder_resolver(name_or_path: object) -> str:
    """``${folder:...}``: the one safe folder name for a data set's artifacts."""
    from hetero_experts.data.readers import folder_key

    return folder_key(str(name_or_path))


def study_folder_resolver(name_or_path: object) -> str:
    """``${study_folder:...}``: the same for a study's outputs."""
    text = str(name_or_path)
    return text if STUDY_NAME.fullmatch(text) else folder_resolver(text)


class SettingsLoader(OmegaConfigLoader):
    """Refuses unknown settings, and fills in those that are not given.

    Beside the settings and the inputs, the parameters hold ``cluster``, and under ``given`` the
    values from ``conf`` and the ``command_line`` apart, between which a study puts its own.
    """

    def __init__(self, conf_source: str, env: str | None = None, **options: Any) -> None:
        """Without a ``base`` of its own, a folder's ``local`` overrides the bundled one."""
        folder = Path(conf_source).absolute()
        if folder.is_dir() or folder == project_folder() / "conf":
            for stray in folder.glob("*.y*ml"):
                if stray.stem.startswith(("parameters", "globals", "catalog")):
                    raise InputError(f"{stray} is not read. Move it to {folder / 'local'}.")
            if not (folder / "base").is_dir():
                options["base_env"] = str(BUNDLED_CONF / "base")
            elif not (folder / "base" / "globals.yml").is_file():
                raise InputError(
                    f"{folder / 'base'} replaces the bundled configuration, and has no "
                    f"globals.yml. Put your own settings in {folder / 'local'} instead."
                )
            if not (folder / "local").is_dir():
                options["default_run_env"] = options["base_env"]
        self._resolved: dict[str, dict[str, Any]] = {}
        super().__init__(conf_source, env, **options)

    def __getitem__(self, key: str) -> dict[str, Any]:
        if key not in ("catalog", "parameters"):
            return self._read(key)
        if key not in self._resolved:
            self._resolved[key] = self._read(key) if key == "catalog" else self._parameters()
        return deepcopy(self._resolved[key])

    def _parameters(self) -> dict[str, Any]:
        # Imported here so that `kedro --help` needs no torch.
        from hetero_experts.config import ClusterSettings, Settings, flatten
        from hetero_experts.workflow.presets import merge, resolve_settings

        defaults = {name: str(self["globals"][name]) for name in INPUTS}
        conf, command_line = merge(defaults, self._from_files()), merge(self.runtime_params)
        values = merge(conf, command_line)
        inputs = {name: values.pop(name) for name in (*INPUTS, TRAINED_ON) if name in values}
        for name, value in inputs.items():
            if not (isinstance(value, str) and value):
                raise InputError(f"`{name}` must be a name or a path, not {value!r}.")
        cluster = validate(ClusterSettings, values.pop("cluster", {}), "cluster setting")
        for name in values.keys() - Settings.model_fields.keys():
            within = [key for key in flatten(Settings()) if key.endswith(f".{name}")]
            raise unknown_name(
                "setting", name, within or [*INPUTS, TRAINED_ON, *Settings.model_fields]
            )
        given = {
            origin: {k: v for k, v in layer.items() if k not in ("study", "cluster")}
            for origin, layer in {"conf": conf, "command_line": command_line}.items()
        }
        settings = resolve_settings(values).model_dump(mode="json")
        return inputs | settings | {"cluster": cluster.model_dump(), "given": given}

    def _from_files(self) -> dict[str, Any]:
        runtime, self.runtime_params = self.runtime_params, {}
        try:
            values = self._read("parameters")
        finally:
            self.runtime_params = runtime
        for name in values.keys() & {*INPUTS, TRAINED_ON}:
            raise InputError(
                f"`{name}` cannot be set in a parameters file, which the catalog does not see. "
                f"Pass --params {name}=..., or set it in conf/local/globals.yml."
            )
        return values

    def _read(self, key: str) -> dict[str, Any]:
        try:
            return super().__getitem__(key)
        except MissingConfigException as error:
            if key in ("catalog", "parameters"):  # Kedro expects to miss the others
                raise InputError(str(error)) from error
            raise
        except (YAMLError, OmegaConfBaseException) as error:
            raise InputError(f"The {key} configuration cannot be read: {error}") from error
