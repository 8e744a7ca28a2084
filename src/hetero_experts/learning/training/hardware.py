"""Where a network is trained, and in which precision."""

from typing import NamedTuple

import torch

from hetero_experts.errors import InputError

CPU = torch.device("cpu")


class Hardware(NamedTuple):
    """A device, and whether backbones and heads multiply in bfloat16 on it."""

    device: torch.device = CPU
    bfloat16: bool = False

    @classmethod
    def choose(cls, device: str, precision: str = "float32") -> "Hardware":
        """Resolve the settings ``device`` and ``precision``."""
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("device=cuda needs a GPU and a CUDA build of torch. Use device=auto.")
        on_gpu = device != "cpu" and torch.cuda.is_available()
        reduced = _has_bfloat16(on_gpu) if precision == "auto" else precision == "bfloat16"
        return cls(torch.device("cuda") if on_gpu else CPU, reduced)

    def has_room_for(self, size: int) -> bool:
        """Whether so many bytes are worth copying to the device as a whole."""
        return size < (2**28 if self.device == CPU else torch.cuda.mem_get_info()[0] / 3)


def device_for(device: str, size: int) -> torch.device:
    """For work that holds all of ``size`` bytes at once. ``auto`` avoids a GPU without the room."""
    hardware = Hardware.choose(device)
    return hardware.device if device != "auto" or hardware.has_room_for(size) else CPU


def _has_bfloat16(on_gpu: bool) -> bool:
    """Emulating it is slower than float32."""
    if on_gpu:
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
