"""HOPE: Heterogeneous-aware Orthogonal Prototype Experts (equations 1 to 10)."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from hetero_experts.nn.heads.mixture import MixtureHead

# Below a frozen cut-off the gate fades out over this much cosine. With a bare step, rounding
# would decide whether a node on the cut-off reaches the expert.
_RAMP = 1e-3
_MOMENTUM = 0.1


class HopeHead(MixtureHead):
    """Routes each view of a node to its expert if the view resembles the expert's prototype.

    While training, each expert picks its nodes from the batch (equation 5). In ``eval()`` mode
    it takes the nodes whose score reaches its cut-off, so that no prediction depends on its batch
    mates. The cut-offs follow the training batches, as BatchNorm's statistics do;
    :meth:`freeze_routing` sets them exactly. Add :meth:`penalty` to the task's loss.

    Args:
        num_views: ``M``, the number of views and of dynamic experts.
        dim: ``d``, the width of a view.
        out_dim: The number of logits.
        threshold: ``δ``, the score above which a node qualifies for an expert.
        min_load: ``K``, the fewest nodes an expert takes, as a multiple of ``batch / M``.
        max_load: ``C``, the most nodes an expert takes, likewise.
        orthogonality: ``λ``, the weight of the orthogonality loss.
        dropout: Applied inside both pathways.
        shared: Whether there is a shared pathway.
        elastic: Whether ``K`` and ``C`` apply. Otherwise the threshold alone selects.
        best_expert: Whether each node also reaches its best-scoring expert, as section 2.6
            promises and equation 5 does not deliver.
    """

    routes = True
    cutoffs: Tensor
    batches_seen: Tensor

    def __init__(
        self,
        num_views: int,
        dim: int,
        out_dim: int,
        *,
        threshold: float = 0.6,
        min_load: float = 0.5,
        max_load: float = 3.0,
        orthogonality: float = 0.5,
        dropout: float = 0.5,
        shared: bool = True,
        elastic: bool = True,
        best_expert: bool = False,
    ) -> None:
        super().__init__(num_views, dim, dropout=dropout, shared=shared)
        self.threshold, self.min_load, self.max_load = threshold, min_load, max_load
        self.orthogonality, self.elastic, self.best_expert = orthogonality, elastic, best_expert
        self.prototypes = nn.Parameter(nn.init.xavier_uniform_(torch.empty(num_views, dim)))
        self.log_temperature = nn.Parameter(torch.zeros(()))
        self.fusion = nn.Linear((1 + shared) * dim, out_dim)
        self.register_buffer("cutoffs", torch.full((num_views,), threshold))
        self.register_buffer("batches_seen", torch.zeros((), dtype=torch.long))

    def scores(self, views: Tensor) -> Tensor:
        """Equation 4: each view's cosine with its prototype, ``[batch, views]``."""
        return _Cosines.apply(views, F.normalize(self.prototypes))

    def gates(self, views: Tensor) -> Tensor:
        """Equation 6: ``[batch, views]``, zero wherever a node does not reach an expert."""
        scores = self.scores(views)
        if self.training and len(views):
            selected, cutoffs = self.select(scores.detach())
            self.batches_seen += 1
            self.cutoffs.lerp_(cutoffs.to(self.cutoffs), self._momentum())
        else:
            selected = _reaches(scores.detach(), self.cutoffs)
        if self.best_expert:
            best = scores.detach().amax(1, keepdim=True)
            selected = _reaches(scores.detach(), best).maximum(selected)
        return torch.sigmoid(scores / self.log_temperature.exp()) * selected

    def select(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Equation 5: the ``[batch, views]`` mask, and the ``[views]`` cut-offs that it implies.

        Quality, stability and capacity each keep a prefix of an expert's nodes in order of
        score, so together they only decide how long the prefix is.
        """
        batch, num_views = scores.shape
        fewest = min(batch, max(1, math.floor(self.min_load * batch / num_views)))
        most = min(batch, max(fewest, math.floor(self.max_load * batch / num_views)))
        qualified = (scores > self.threshold).sum(0)
        taken = qualified.clamp(fewest, most) if self.elastic else qualified
        ranked, order = scores.topk(most if self.elastic else batch, dim=0)
        prefix = torch.arange(len(order), device=scores.device)[:, None] < taken
        selected = prefix.new_zeros(scores.shape).scatter(0, order, prefix)
        last_taken = ranked.gather(0, (taken[None] - 1).clamp(min=0))[0]
        return selected, torch.where(taken == qualified, self.threshold, last_taken)

    def orthogonality_loss(self) -> Tensor:
        """Equation 9: the sum of squared cosines between different prototypes."""
        return 2 * self.prototype_cosines().triu(diagonal=1).square().sum()

    def prototype_cosines(self) -> Tensor:
        """``[views, views]``."""
        unit = F.normalize(self.prototypes)
        return unit @ unit.T

    def penalty(self) -> Tensor:
        """Equation 10's second term."""
        return self.orthogonality * self.orthogonality_loss()

    @torch.no_grad()
    def freeze_routing(self, views: Tensor) -> None:
        """Set the cut-offs to those that equation 5 gives on ``views`` as one batch."""
        self.cutoffs.copy_(self.select(self.scores(views))[1])

    def _momentum(self) -> Tensor:
        return (1 / self.batches_seen).clamp(min=_MOMENTUM).to(self.cutoffs)


class _Cosines(torch.autograd.Function):
    """``[batch, views, dim]`` against unit ``[views, dim]``, in the latter's precision.

    Only routed views get a gradient, and they are a small share, so only theirs is computed.
    """

    @staticmethod
    def forward(ctx: Any, views: Tensor, units: Tensor) -> Tensor:
        exact = views.to(units.dtype)
        lengths = exact.norm(dim=-1).clamp(min=1e-12)
        cosines = (exact * units).sum(-1) / lengths
        ctx.save_for_backward(views, units, lengths, cosines)
        return cosines

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        views, units, lengths, cosines = ctx.saved_tensors
        routed = grad.nonzero(as_tuple=True)
        scales, lengths = grad[routed][:, None], lengths[routed][:, None]
        directions = views[routed] / lengths
        by_view = scales * (units[routed[1]] - cosines[routed][:, None] * directions) / lengths
        return (
            torch.zeros_like(views).index_put_(routed, by_view.to(views.dtype)),
            torch.zeros_like(units).index_add_(0, routed[1], scales * directions),
        )


def _reaches(scores: Tensor, cutoffs: Tensor) -> Tensor:
    return ((scores - cutoffs) / _RAMP + 1).clamp(0, 1)
