"""Processes that are forked from one with all libraries imported, which saves each five seconds."""

import multiprocessing
import os
import runpy
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path


def start(function, *arguments):
    """Call a function in a process of its own, with this one's environment."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.imports"])
    process = context.Process(target=_call, args=(dict(os.environ), function, *arguments))
    process.start()
    return process


def finish(process):
    """Wait for a process, and return its exit code."""
    process.join(300)
    return process.exitcode


@contextmanager
def running(*module, cwd, log=Path(os.devnull)):
    """Run a module as ``python -m`` does, and afterwards end it and whatever it started."""
    log.write_text("")
    process = start(_run_module, [*map(str, module)], cwd, log)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def _call(environment, function, *arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def _run_module(words, cwd, log):
    os.setsid()
    os.chdir(cwd)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.argv = words
    runpy.run_module(words[0], run_name="__main__")
