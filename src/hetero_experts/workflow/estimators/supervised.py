"""What the estimators that train a backbone and a head share."""

from collections.abc import Sequence
from typing import Any, ClassVar

from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.embeddings import Encoder, fit_embeddings
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.training import train_model
from hetero_experts.learning.training.checkpoints import checkpointed
from hetero_experts.workflow.estimators.base import Folder
from hetero_experts.workflow.overview.footprint import check_fits, estimate_training
from hetero_experts.workflow.presets import nest, point_out_idle, resolve_settings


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

    _task: ClassVar[str]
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
        point_out_idle(self.settings, self._task)

    def _train(
        self,
        graph: Graph,
        ends: Sequence[str],
        training: Targets | Pairs,
        validation: Targets | Pairs,
        checkpoints: Folder,
    ) -> tuple[dict[str, Encoder], Prepared, Any]:
        """Run the stages from the meta-paths to the training."""
        settings = self.settings
        plan = plan_channels(graph, ends, (), settings.channels)
        check_fits(estimate_training(graph, plan, training, settings.embeddings), plan)
        encoders = fit_embeddings(graph, plan, settings.embeddings)
        prepared = Prepared.of(graph, plan, encoders, training)
        with checkpointed(checkpoints, graph.fingerprint, plan, training, validation, settings):
            hardware = settings.device, settings.precision
            model = train_model(prepared, validation, settings.hope, settings.seed, *hardware)
        return encoders, prepared, model
