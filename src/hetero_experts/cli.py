"""The project's commands: Kedro's ``run`` with safer options and short errors, and ``ui``."""

import argparse
import atexit
import copy
import gc
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from kedro.framework.cli.project import run as kedro_run
from kedro.framework.project import configure_logging
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError, safe_load

from hetero_experts.errors import InputError
from hetero_experts.orchestration import interfaces
from hetero_experts.orchestration.config_loader import INPUTS, TRAINED_ON
from hetero_experts.orchestration.folders import logging_file, project_folder

_LIST_OPTIONS = ["params", "pipelines", "tags", "nodes", "from-nodes", "to-nodes", "load-versions"]


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Join a repeated option's values. Kedro would silently keep only the last."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, prog="kedro run")
        for option in _LIST_OPTIONS:
            parser.add_argument(f"--{option}", action="append", dest=option)
        repeated, rest = parser.parse_known_args(args)
        joined = [
            f"--{name}={','.join(values)}" for name, values in vars(repeated).items() if values
        ]
        return super().parse_args(ctx, rest + joined)


def _parse_params(ctx: click.Context, option: click.Parameter, text: str | dict) -> dict:
    """Read ``a=1,b=[2,3]``. Names and paths stay text, whatever they look like."""
    if isinstance(text, dict):
        return text
    items = [item.strip() for item in re.split(r",(?![^\[=]*\])", text) if item.strip()]
    pairs = [[part.strip() for part in item.split("=", 1)] for item in items]
    for pair in pairs:
        if len(pair) < 2 or not all(pair):
            raise click.BadParameter(f"write {'='.join(pair)!r} as name=value.")
    texts = {name: value for name, value in pairs if name in (*INPUTS, TRAINED_ON)}
    try:
        values = OmegaConf.from_dotlist(["=".join(pair) for pair in pairs if pair[0] not in texts])
    except (YAMLError, OmegaConfBaseException) as error:
        raise click.BadParameter(str(error)) from error
    settings: Any = OmegaConf.to_container(values)
    return settings | texts


def _read_config(ctx: click.Context, option: click.Parameter, path: str | None) -> Any:
    """Read the section ``run``. Kedro would look for one named as the program is."""
    (original,) = (each.callback for each in kedro_run.params if each.name == "config")
    assert original
    as_run = click.Context(ctx.command, info_name="run")
    try:
        original(as_run, option, path)
    except KeyError:
        raise click.BadParameter("the file has no section `run`.") from None
    ctx.default_map = as_run.default_map
    return path


def _options() -> list[click.Parameter]:
    options = [copy.copy(option) for option in kedro_run.params]
    for option in options:
        if isinstance(option, click.Option) and option.name == "params":
            option.callback = _parse_params
            option.help = "Settings and inputs, as in dataset=hgb_dblp,hope.head=linear,seed=2."
        if option.name == "config":
            option.callback = _read_config
        if isinstance(option, click.Option) and option.name == "runner":
            option.type = click.Choice(["SequentialRunner", "ThreadRunner"])
            option.help = "For several processes, use a study."
    return options


def _configure_logging() -> None:
    """Use the project's ``conf/logging.yml`` from a subfolder too, where Kedro does not look."""
    if project_folder() != Path.cwd() and "KEDRO_LOGGING_CONFIG" not in os.environ:
        configure_logging(safe_load(logging_file().read_bytes()))


def _collect_rarely() -> None:
    """Full collections find nothing among the imported libraries, and cost a run two seconds."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)


@contextmanager
def _short_errors() -> Iterator[None]:
    """Show what the user can act on as one message. A fault of ours keeps its traceback."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, InputError | OSError | MemoryError):
            cause = cause.__cause__  # Kedro wraps what its datasets raise
        if cause is None:
            raise
        raise click.ClickException(str(cause) or "There is not enough memory.") from error


@click.group(name="hetero-experts")
def cli() -> None:
    """Learning on heterogeneous graphs with HOPE and CHoE."""


@cli.command(cls=_Run, params=_options())
@click.pass_context
def run(ctx: click.Context, /, **options: Any) -> None:
    """Run the pipelines."""
    from_file = (ctx.default_map or {}).get("params")
    if isinstance(from_file, dict):  # Kedro would let --params replace all that --config gives
        options["params"] = OmegaConf.to_container(OmegaConf.merge(from_file, options["params"]))
    _configure_logging()
    _collect_rarely()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with _short_errors():
        ctx.invoke(kedro_run, **options)


@cli.group()
def ui() -> None:
    """Serve Kedro-Viz or MLflow on 127.0.0.1."""


@ui.command()
@click.option("--port", default=4141, show_default=True)
@click.option("--params", default="", callback=_parse_params, help="As for `kedro run`.")
def viz(port: int, params: dict[str, Any]) -> None:
    """Show the pipelines and previews of their artifacts."""
    with _short_errors():
        interfaces.serve_viz(project_folder(), port, params)


@ui.command()
@click.option("--port", default=5000, show_default=True)
def mlflow(port: int) -> None:
    """Show the tracked runs."""
    with _short_errors():
        interfaces.serve_mlflow(project_folder(), port)
