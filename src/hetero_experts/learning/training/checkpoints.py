"""Lets an interrupted training loop go on from its last saved epoch, to the same result."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from hetero_experts import storage
from hetero_experts.errors import InputError

SECONDS_BETWEEN_SAVES = 5.0
WORK_PER_SAVE = 20  # saving takes at most a twentieth of the time

_FILES: ContextVar[Iterator[Path] | None] = ContextVar("checkpoints", default=None)

Part = nn.Module | torch.optim.Optimizer


class Checkpoints:
    """Those of one piece of work, in a folder.

    Args:
        folder: Where they are kept.
        *identity: All that the result depends on, beside the code. Only the same resumes them.
    """

    def __init__(self, folder: str | PathLike[str], *identity: Any) -> None:
        self._folder = Path(folder)
        self._key = storage.fingerprint([storage.code_fingerprint(), *identity])

    def open(self) -> None:
        """Have each of this thread's training loops keep one, from now on."""
        _FILES.set(self._folder / f"{self._key}-{n}.safetensors" for n in count(1))

    def close(self) -> None:
        _FILES.set(None)

    def discard(self) -> None:
        for file in self._folder.glob(f"{self._key}-*.safetensors"):
            file.unlink(missing_ok=True)


@contextmanager
def checkpointed(folder: str | PathLike[str] | None, *identity: Any) -> Iterator[None]:
    """Keep :class:`Checkpoints`, if there is a folder, until the block ends without an error."""
    if not folder:
        yield
        return
    with closing(Checkpoints(folder, *identity)) as checkpoints:
        checkpoints.open()
        yield
    checkpoints.discard()


class Checkpoint:
    """That of one loop: its modules, optimiser and random generators, and its own notes."""

    def __init__(self, parts: Sequence[Part], device: torch.device) -> None:
        files = _FILES.get()
        self._file = next(files) if files and parts else None
        self._parts, self._device = parts, device
        self._due = time.monotonic() + SECONDS_BETWEEN_SAVES

    def resume(self) -> Any:
        """Restore the parts and return the notes, if a checkpoint of this device can be read."""
        with suppress(InputError):
            if self._file and (saved := storage.load(self._file))["device"] == self._device.type:
                for part, state in zip(self._parts, saved["parts"], strict=True):
                    part.load_state_dict(_converted(state))
                for generator, state in zip(self._generators, saved["generators"], strict=True):
                    generator.set_state(torch.tensor(state))
                return saved["notes"]
        return None

    def offer(self, notes: Any) -> None:
        """Save the state between two epochs, if it is time to."""
        if self._file is None or (started := time.monotonic()) < self._due:
            return
        parts = [_converted(part.state_dict()) for part in self._parts]
        generators = [each.get_state().numpy() for each in self._generators]
        state = {"device": self._device.type, "parts": parts, "generators": generators}
        storage.save(state | {"notes": notes}, self._file)
        pause = WORK_PER_SAVE * (time.monotonic() - started)
        self._due = time.monotonic() + max(SECONDS_BETWEEN_SAVES, pause)

    @property
    def _generators(self) -> list[torch.Generator]:
        gpus = [torch.cuda.current_device()] if self._device.type == "cuda" else []
        return [torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)]


def _converted(state: Any) -> Any:
    """Turn the tensors of a state dictionary into arrays, or its arrays into tensors."""
    if isinstance(state, dict):
        return {key: _converted(value) for key, value in state.items()}
    if isinstance(state, Tensor):
        return state.cpu().numpy()
    return torch.tensor(state) if hasattr(state, "ndim") else state
