"""Prompt fusion with a nearest-prototype classifier, both solved in closed form."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SCALE = 15.0
HELD_OUT_SCALE = 8.0


class PrototypeFusion(nn.Module):
    """Many independent trials, each with a prompt for every bank of every view.

    A class's logit is minus half the squared distance to its prototype, averaged over the banks
    with the softmax of the prompts. That is equation 21's linear classifier, with its weights tied
    to the prototypes. A node whose row in a bank is zero counts for nothing there: neither as a
    shot, nor for any class.

    Args:
        widths: Those of the banks that a view consists of. Whole views have unit rows.
        num_views: The target's meta-paths.
        num_trials: How many trials there are.
        num_classes: The prototypes in each trial.
    """

    membership: Tensor

    def __init__(
        self, widths: Sequence[int], num_views: int, num_trials: int, num_classes: int
    ) -> None:
        super().__init__()
        self.widths = list(widths)
        membership = F.one_hot(torch.repeat_interleave(torch.tensor(widths))).float()
        self.register_buffer("membership", membership, persistent=False)
        self.prompts = nn.Parameter(torch.zeros(num_trials, num_views, len(widths)))
        self.prototypes = nn.Parameter(torch.zeros(num_trials, num_classes, num_views, sum(widths)))
        self.requires_grad_(False)

    def view_weights(self) -> Tensor:
        """Equation 20: ``β``, as ``[trials, views]``."""
        return self._bank_weights(slice(None)).sum(2)

    def terms(self, views: Tensor, trials: slice) -> Tensor:
        """What each view adds to some trials' logits.

        ``[nodes, views, dim] -> [trials, nodes, views, classes]``.
        """
        weight, bias = self._classifier(trials)
        biases = torch.einsum("tcvb,nvb->tnvc", bias, self._present(views))
        return torch.einsum("tcvd,nvd->tnvc", weight, views) + biases

    def logits(self, views: Tensor, trials: slice) -> Tensor:
        """``[nodes, views, dim] -> [trials, nodes, classes]``."""
        weight, bias = self._classifier(trials)
        biases = torch.einsum("tcvb,nvb->tcn", bias, self._present(views))
        return (torch.einsum("tcvd,nvd->tcn", weight, views) + biases).mT

    def fit(
        self,
        views: Tensor,
        rows: Tensor,
        codes: Tensor,
        trials: slice,
        *,
        priors: Tensor,
        prompt_sharpness: float,
        refinements: int,
        unlabelled_shots: float,
    ) -> Tensor:
        """Set some trials' prompts and prototypes.

        Args:
            views: All nodes, ``[nodes, views, dim]``.
            rows: These trials' shots, ``[trials, shots]``.
            codes: Their classes.
            trials: Which trials they are.
            priors: Added to each bank's evidence, ``[banks]``.
            prompt_sharpness: How far the prompts follow the evidence; 0 weighs all banks alike.
            refinements: Rounds of expectation-maximisation over all nodes.
            unlabelled_shots: How many shots a class's mean over all nodes counts for.

        Returns:
            The loss on the shots before the first round and after each, ``[trials, rounds + 1]``.
        """
        shots, marks = views[rows], F.one_hot(codes, self.prototypes.shape[1]).to(views.dtype)
        present = self._present(views)
        own = marks[..., None, None] * present[rows][:, :, None]
        sums, counts = torch.einsum("tsc,tsvd->tcvd", marks, shots), own.sum(1) @ self.membership.T
        likelihoods = self._held_out_likelihoods(shots, marks, own, sums)
        self.prompts[trials] = prompt_sharpness * (
            priors + likelihoods / marks.sum(1).mean().sqrt()
        )
        self.prototypes[trials] = sums / counts.clamp(min=1)
        losses = []
        for done in range(refinements + 1):
            logs = self.logits(views, trials).mT.log_softmax(1)
            losses.append(
                F.nll_loss(logs.take_along_dim(rows[:, None], 2), codes, reduction="none")
            )
            if done < refinements:
                shares = logs.softmax(2)
                totals = torch.einsum("tcn,nvb->tcvb", shares, present) @ self.membership.T
                means = torch.einsum("tcn,nvd->tcvd", shares, views) / totals.clamp(min=1e-12)
                blend = sums + unlabelled_shots * means
                self.prototypes[trials] = blend / (counts + unlabelled_shots).clamp(min=1)
        return torch.stack(losses, 1).mean(2)

    def _held_out_likelihoods(
        self, shots: Tensor, marks: Tensor, own: Tensor, sums: Tensor
    ) -> Tensor:
        """Each bank's log-likelihood of the shots, ``[trials, views, banks]``.

        Each shot is left out of its own prototype. If it was the only one, the prototype becomes
        the origin, which is the mean of all nodes. ``own`` marks each shot's class in the banks
        where it is present, ``[trials, shots, classes, views, banks]``.
        """
        others = (own.sum(1, keepdim=True) - own).clamp(min=1)
        pairs = zip(*(each.split(self.widths, -1) for each in (shots, sums)), strict=True)
        dots = torch.stack([torch.einsum("tsvd,tcvd->tscv", *pair) for pair in pairs], -1)
        shot_squares = (shots.square() @ self.membership)[:, :, None]
        sum_squares = (sums.square() @ self.membership)[:, None]
        products = (dots - own * shot_squares) / others
        squares = (sum_squares - own * (2 * dots - shot_squares)) / others**2
        logits = HELD_OUT_SCALE * len(self.widths) * (products - squares / 2)
        logs = (own.sum(2, keepdim=True) * logits).log_softmax(2)
        return torch.einsum("tsc,tscvb->tvb", marks, logs)

    def _present(self, views: Tensor) -> Tensor:
        """1 where a row is not zero, ``[nodes, views, banks]``."""
        return torch.stack([bank.any(-1) for bank in views.split(self.widths, -1)], -1).to(views)

    def _bank_weights(self, trials: slice) -> Tensor:
        return self.prompts[trials].flatten(1).softmax(1).view_as(self.prompts[trials])

    def _classifier(self, trials: slice) -> tuple[Tensor, Tensor]:
        """Weights ``[trials, classes, views, dim]`` and biases for each bank."""
        scales = SCALE * len(self.widths) * self._bank_weights(trials) @ self.membership.T
        weight = scales[:, None] * self.prototypes[trials]
        return weight, -(weight * self.prototypes[trials]) @ self.membership / 2
