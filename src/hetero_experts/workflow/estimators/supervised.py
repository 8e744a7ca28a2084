"""The constructor of the estimators that train a backbone and a head."""

from typing import Any, ClassVar

from hetero_experts.workflow.estimators.base import nest
from hetero_experts.workflow.presets import resolve_settings


class Supervised:
    """Resolves keywords to settings. A subclass names those of ``split`` that it takes.

    Args:
        backbone: ``sehgnn``, ``hgamlp``, ``nars``, ``rgcn``, ``rgat`` or ``rgsn``.
        head: ``hope``, ``linear``, ``mlp`` or ``top2``.
        preset: ``default`` or ``paper``.
        seed: Seeds the weights, dropout and batches.
        **settings: Any setting of the groups ``hope``, ``channels`` and ``embeddings``, such as
            ``epochs=50``; and ``device`` and ``precision``.
    """

    _split: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        backbone: str | None = None,
        head: str | None = None,
        preset: str | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        settings |= {"backbone": backbone, "head": head}
        split = (f"split.{name}" for name in self._split)
        nested = nest(settings, "hope", "channels", "embeddings", ".device", ".precision", *split)
        self.settings = resolve_settings({"preset": preset, "seed": seed}, nested)
