"""Many Bernoulli draws at one random byte each."""

import torch
from torch import Tensor


def keep_mask(count: int, rate: float, generator: torch.Generator) -> Tensor:
    """Return ``[count]`` booleans on the CPU, each false independently with probability ``rate``.

    A byte is the first base-256 digit of a uniform number. It settles the comparison with
    ``rate`` unless it equals that of ``rate``, and only then are the other digits drawn.
    """
    if not 0 <= rate <= 1:
        raise ValueError(f"The share of edges to drop must be from 0 to 1, not {rate}.")
    if rate == 1:
        return torch.zeros(count, dtype=torch.bool)
    words = torch.empty(-(-count // 8), dtype=torch.int64)
    digits = words.random_(-(2**63), None, generator=generator).view(torch.uint8)[:count]
    digit, remainder = divmod(rate * 256, 1)
    kept = digits >= int(digit)
    if remainder:
        (tied,) = (digits == int(digit)).nonzero(as_tuple=True)
        kept[tied] = torch.rand(len(tied), generator=generator, dtype=torch.float64) >= remainder
    return kept
