"""What a network takes from a sample of the training nodes, before and after it is trained."""

import numpy as np
import torch

from hetero_experts.config import HopeSettings
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.inputs import Inputs
from hetero_experts.learning.hope.network import Network

# The most training nodes that set the channels' scales, and the routing cut-offs.
_REFERENCE_NODES, _ROUTING_NODES = 8192, 1024


def standardise(
    network: Network, inputs: Inputs, rows: np.ndarray, settings: HopeSettings
) -> np.ndarray:
    """Scale a new network's channels by some of the training nodes, and return fewer of them."""
    reference = rows[torch.randperm(len(rows))[:_REFERENCE_NODES].numpy()]
    channels = inputs.with_hops(network.eval(), reference).take(reference)
    network.train().fit_scaler(channels, standardise=settings.standardise)
    return reference[:_ROUTING_NODES]


def freeze_statistics(network: Network, inputs: Inputs, reference: np.ndarray) -> None:
    """Fix what followed the training batches, by the reference nodes."""
    channels = inputs.with_hops(network, reference).take(reference)
    network.fit_scaler(channels, standardise=False)
    if network.head.routes:
        network.head.freeze_routing(network.views(channels))
    if not network(channels).isfinite().all():  # no loss has judged the last step
        raise InputError("Training diverged: its outputs are not finite. Lower the learning rate.")
