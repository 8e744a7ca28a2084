"""Training on a GPU, if there is one, beside PyG and plain torch there. Memory is the GPU's."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

import hetero_experts as hx
from benchmarks.cases import Ready
from benchmarks.cases.choe import pretraining_epoch
from benchmarks.cases.precomputed import train_and_infer
from benchmarks.peers.attention import PygAttention
from benchmarks.race import Case, Outcome
from hetero_experts.data.generator import SHAPES, Shape
from hetero_experts.workflow.presets import resolve_settings

# About as many nodes as `acm`, with views of a few million and of a few thousand edges.
DENSE = Shape(
    {"paper": 4000, "author": 7000, "venue": 12},
    {"paper by author": 13_000, "paper in venue": 6000},
    3,
)
SPARSE = DENSE._replace(nodes=DENSE.nodes | {"venue": 2000})


def cases() -> Iterator[Case]:
    """This group."""
    for case in _cases() if torch.cuda.is_available() else ():
        yield case._replace(contenders={k: partial(_on_gpu, v) for k, v in case.contenders.items()})


def _cases() -> Iterator[Case]:
    for name, shape in {"generated, dense": DENSE, "generated, sparse": SPARSE}.items():
        yield pretraining_epoch(name, hx.generate(shape), {"PyG": PygAttention}, "cuda")
    data = hx.generate(SHAPES["mag"]._replace(classes=35), 0.1)
    ready = Ready.of(data, resolve_settings())
    sizes = {
        "": {"epochs": 2},
        " at width 512": {"epochs": 30, "hidden_dim": 512, "batch_size": 10_000},
    }
    for title, size in sizes.items():
        settings = resolve_settings({"hope": size | {"patience": 30}}).hope
        yield next(train_and_infer(f"SeHGNN{title}", "`mag` / 10", ready, settings, "cuda"))


def _on_gpu(run: Callable[[], Any]) -> Outcome:
    torch.cuda.reset_peak_memory_stats()
    before, started = torch.cuda.memory_allocated(), time.perf_counter()
    result = run()
    torch.cuda.synchronize()
    seconds = time.perf_counter() - started
    return Outcome(result, seconds, torch.cuda.max_memory_allocated() - before)
