"""Skip-gram with negative sampling, on sentences whose words are nodes."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from hetero_experts.config import EmbeddingSettings
from hetero_experts.learning.embeddings.descent import Table, batches, descend
from hetero_experts.nn.embeddings import skip_gram_loss

_BATCH_WORDS = 4096
_NEGATIVES = 5
_NOISE_POWER = 0.75
_RATE = 0.2
_SPREAD = 0.01


def train_skip_gram(
    draw: Callable[[np.random.Generator], np.ndarray],
    num_nodes: int,
    settings: EmbeddingSettings,
    *,
    window: int,
    group: int,
    default_epochs: int,
    title: str,
) -> np.ndarray:
    """Return the ``[num_nodes, dim]`` vectors that the nodes have as centres.

    Args:
        draw: Returns one epoch's node numbers, ``[sentences, length]``, padded with -1.
        num_nodes: The nodes of all types.
        settings: The width, epochs and seed.
        window: The greatest distance between a centre and its context.
        group: How many sentences are each other's noise.
        default_epochs: For when ``settings`` names no number.
        title: Shown beside the progress bar.
    """
    rng = np.random.default_rng(settings.embedding_seed)
    centres, contexts = (Table(num_nodes, settings.embedding_dim, _SPREAD, rng) for _ in range(2))

    def losses() -> Iterator[Tensor]:
        sentences = draw(rng)
        noise = noise_weights(sentences, num_nodes)
        for batch in batches(len(sentences), _BATCH_WORDS // sentences.shape[1], rng, group):
            words = sentences.take(batch.reshape(-1, group), axis=0)
            weights = torch.from_numpy(noise[words] * (words >= 0))
            rows = words.clip(min=0)
            yield skip_gram_loss(
                centres.take(rows), contexts.take(rows), weights, window, _NEGATIVES
            )

    epochs = settings.embedding_epochs or default_epochs
    descend([centres, contexts], losses, epochs=epochs, rate=_RATE, title=title)
    return centres.vectors


def noise_weights(sentences: np.ndarray, num_nodes: int) -> np.ndarray:
    """Weigh each occurrence of a node so that together they count as its frequency to the 0.75."""
    frequencies = np.bincount(sentences[sentences >= 0], minlength=num_nodes).clip(min=1)
    return np.power(frequencies, _NOISE_POWER - 1, dtype=np.float32)
