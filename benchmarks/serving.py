"""Time requests to `mlflow models serve`, for models that are fitted on `planes`.

    python benchmarks/serving.py [--requests 200]

A request's time includes its connection and parsing the response. Ids are drawn at random.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

import hetero_experts as hx

HOST, STARTUP_SECONDS, WARM_UP = "127.0.0.1", 180, 5
QUIET = {"UVICORN_LOG_LEVEL": "warning", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
_open = build_opener(ProxyHandler({})).open


@contextmanager
def served(uri: str) -> Iterator[str]:
    """Serve a model on a free port, and yield the address once it answers."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--model-uri", uri]
    command += ["--env-manager", "local", "--host", HOST, "--port", str(port)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for uvicorn
    scratch = TemporaryDirectory()  # MLflow serves a copy of the model
    environment = os.environ | QUIET | {"PATH": path, "TMPDIR": scratch.name}
    server = subprocess.Popen(command, env=environment, start_new_session=True)
    address, deadline = f"http://{HOST}:{port}", time.monotonic() + STARTUP_SECONDS
    try:
        while not answers(address):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.")
            time.sleep(0.1)
        yield address
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
        scratch.cleanup()


def answers(address: str) -> bool:
    """Whether the server is up."""
    with suppress(OSError), _open(f"{address}/ping", timeout=5):
        return True
    return False


def post(address: str, body: dict | str) -> list[dict]:
    """Send JSON, or text as CSV, and return the predictions."""
    text, kind = (
        (body, "text/csv") if isinstance(body, str) else (json.dumps(body), "application/json")
    )
    request = Request(f"{address}/invocations", text.encode(), {"Content-Type": kind})
    with _open(request, timeout=60) as response:
        return json.load(response)["predictions"]


def report(name: str, address: str, size: int, count: int, **columns: np.ndarray) -> None:
    """Print the latency of ``count`` requests, each with ``size`` of each column's ids."""
    rng, times = np.random.default_rng(0), []
    for _ in range(WARM_UP + count):
        inputs = {column: rng.choice(ids, size).tolist() for column, ids in columns.items()}
        started = time.perf_counter()
        post(address, {"inputs": inputs})
        times.append(1000 * (time.perf_counter() - started))
    median, slow = np.percentile(times[WARM_UP:], [50, 95])
    print(f"| {name} | {median:.1f} | {slow:.1f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200)
    count = parser.parse_args().requests
    data = hx.load_dataset("planes")
    graph = data.graph
    planes, services = (graph.ids[name].to_numpy() for name in ("plane", "service"))
    nodes = hx.NodeClassifier(epochs=2).fit(graph, "plane", data.labels("train"))
    links = hx.LinkPredictor(epochs=1, max_supervision=2000).fit(graph, "flies")
    print("| Request | Median (ms) | 95th percentile (ms) |")
    print("|---|--:|--:|")
    with TemporaryDirectory() as folder:
        nodes.save_mlflow(graph, f"{folder}/nodes")
        with served(f"{folder}/nodes") as address:
            report("One id", address, 1, count, id=planes)
            report("1,000 ids", address, 1000, count, id=planes)
        links.save_mlflow(graph, f"{folder}/links")
        with served(f"{folder}/links") as address:
            report("One pair", address, 1, count, source=planes, target=services)
            report("One source's 10 best targets", address, 1, count, source=planes)
