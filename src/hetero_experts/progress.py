"""What the user sees while work is under way: progress bars and notices, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
logger = logging.getLogger("hetero_experts")

_SECONDS_BETWEEN_LINES = 15


def notify(*messages: str) -> None:
    """Tell the user about something that was left out or changed on their behalf."""
    for message in messages:
        logger.warning(message)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[str], None]]:
    """Show a loop's progress; call the yielded function with a short status after each step.

    A terminal or notebook gets a bar that disappears at the end. A log file gets a line now
    and then.
    """
    interactive = console.is_terminal or console.is_jupyter
    columns = (
        TextColumn("  {task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
    )
    bar = Progress(*columns, console=console, transient=True, disable=not interactive)
    task = bar.add_task(description, total=total, status="")
    last_line = time.monotonic()

    def advance(status: str) -> None:
        nonlocal last_line
        bar.update(task, advance=1, status=status)
        if not interactive and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            console.print(f"  {description} {bar.tasks[0].completed:.0f}/{total} {status}")
            last_line = time.monotonic()

    with bar:
        yield advance
