"""Tunes the prompts and classifiers of all few-shot trials in one batch (equation 22)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from hetero_experts.config import ChoeSettings
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.learning.choe.routing import Router
from hetero_experts.learning.metrics.calibration import FEWEST_LABELS, Calibration
from hetero_experts.learning.training.hardware import device_for
from hetero_experts.learning.training.loop import by_epoch, train_trials
from hetero_experts.learning.training.weights import Weights, restore, weights_of
from hetero_experts.nn.choe.prompts import PromptFusion
from hetero_experts.nn.choe.prototypes import PrototypeFusion
from hetero_experts.nn.choe.walk import Walk
from hetero_experts.progress import progress
from hetero_experts.storage import storable

_LEAST_IMPROVEMENT = 1e-4
_LOGITS_AT_ONCE = 64  # per node
_FOLDS = 10


@storable("prompts")
@dataclass(frozen=True, eq=False)
class Prompts:
    """The tuned prompts and classifier of every trial.

    Attributes:
        views: The target's meta-paths.
        classes: What the classifiers' outputs stand for.
        weights: The state of a :class:`PromptFusion` or of a :class:`PrototypeFusion`.
        history: Each epoch's loss on the shots, averaged over the trials.
        widths: With prototypes, those of a view's banks.
        calibration: The factor on the logits.
    """

    views: tuple[str, ...]
    classes: pd.Index
    weights: Weights
    history: pd.DataFrame
    widths: tuple[int, ...] = ()
    calibration: Calibration = field(default_factory=Calibration)

    @cached_property
    def fusion(self) -> PromptFusion | PrototypeFusion:
        sizes = len(self.weights["prompts"]), len(self.classes)
        if self.widths:
            return restore(
                lambda: PrototypeFusion(self.widths, len(self.views), *sizes), self.weights
            )
        summaries = torch.tensor(self.weights["summaries"])
        return restore(lambda: PromptFusion(summaries, *sizes), self.weights)

    @property
    def num_parameters(self) -> int:
        """Those that one trial tunes."""
        return sum(parameter[0].numel() for parameter in self.fusion.parameters())

    def logits(self, routed: np.ndarray, trials: slice = slice(1)) -> torch.Tensor:
        """``[nodes, views, dim] -> [trials, nodes, classes]``, by default of the first trial."""
        return self.calibration.scale * self.fusion.logits(torch.from_numpy(routed), trials)

    def probabilities(self, routed: np.ndarray) -> np.ndarray:
        """The first trial's ``[nodes, classes]``."""
        return self.logits(routed)[0].softmax(-1).numpy()

    def first_trial(self) -> "Prompts":
        """Drop the other trials."""
        own = {name: self.weights[name][:1] for name, _ in self.fusion.named_parameters()}
        return replace(self, weights=self.weights | own)

    def calibrated_on(self, routed: np.ndarray, truth: np.ndarray) -> "Prompts":
        """Calibrate on some nodes that were not among the first trial's shots."""
        logits = self.fusion.logits(torch.from_numpy(routed), slice(1))[0]
        return replace(self, calibration=Calibration.fit(logits, truth))

    def probabilities_by_trial(self, routed: np.ndarray) -> Iterator[np.ndarray]:
        """The same for every trial in turn."""
        for trials in _batches(len(self.fusion.prompts), len(self.classes)):
            yield from self.logits(routed, trials).softmax(-1).numpy()

    def contributions(self, routed: np.ndarray) -> pd.DataFrame:
        """Each view's part in the first trial's logit of a node's class, less the mean logit."""
        terms = self.calibration.scale * self.fusion.terms(torch.from_numpy(routed), slice(1))[0]
        own = terms[torch.arange(len(routed)), :, self.logits(routed)[0].argmax(1)]
        return pd.DataFrame((own - terms.mean(-1)).numpy(), columns=list(self.views))

    def support(self, routed: np.ndarray, walks: Sequence[Walk], rows: np.ndarray) -> pd.DataFrame:
        """How far some nodes' neighbours in each view favour the node's own class.

        That is their mean logit of it in the first trial, less their mean over the classes.
        """
        logits = self.logits(routed)[0]
        likeliest, centred = logits[rows].argmax(1), logits - logits.mean(1, keepdim=True)
        means = [walk.from_others(centred)[rows, likeliest] for walk in walks]
        return pd.DataFrame(torch.stack(means, 1).numpy(), columns=list(self.views))

    def summary(self) -> pd.DataFrame:
        """Each view's weight ``β``, over the trials."""
        weights = self.fusion.view_weights().numpy()
        return pd.DataFrame({"view": self.views, "weight": weights.mean(0), "std": weights.std(0)})


def tune_prompts(
    router: Router, routed: np.ndarray, shots: Shots, settings: ChoeSettings, device: str
) -> Prompts:
    """Fit every trial to its own shots. Trials share no parameter, and end as they would alone.

    With enough shots, the first trial's are also held out in turn, to calibrate on.
    """
    fit = _fit_prototypes if settings.classifier == "prototypes" else _fit_linear
    views = torch.as_tensor(routed, device=device_for(device, routed.nbytes))
    prompts, count = fit(router, views, shots, settings), shots.rows.shape[1]
    if count < FEWEST_LABELS:
        return prompts
    by_class = np.argsort(shots.codes[0], kind="stable")
    rows, codes = shots.rows[0, by_class], shots.codes[0, by_class]
    held = np.arange(count - count % _FOLDS).reshape(-1, _FOLDS).T
    kept = np.array([np.delete(np.arange(count), fold) for fold in held])
    folds = fit(router, views, Shots(shots.classes, rows[kept], codes[kept]), settings)
    logits = [folds.logits(routed[rows[fold]], slice(n, n + 1))[0] for n, fold in enumerate(held)]
    truth = codes[held.ravel(), None] == np.arange(len(shots.classes))
    return replace(prompts, calibration=Calibration.fit(torch.cat(logits), truth))


def _batches(num_trials: int, num_classes: int) -> list[slice]:
    step = max(1, _LOGITS_AT_ONCE // num_classes)
    return [slice(start, start + step) for start in range(0, num_trials, step)]


def _fit_prototypes(
    router: Router, views: torch.Tensor, shots: Shots, settings: ChoeSettings
) -> Prompts:
    rows, codes = (torch.as_tensor(each, device=views.device) for each in (shots.rows, shots.codes))
    widths = router.widths or (views.shape[2],)
    fusion = PrototypeFusion(widths, len(router.views), len(rows), len(shots.classes)).to(views)
    options = settings.model_dump(include={"prompt_sharpness", "refinements", "unlabelled_shots"})
    options["priors"] = views.new_tensor(router.priors or 0.0)
    batches, losses = _batches(len(rows), len(shots.classes)), []
    with progress("Tuning prompts", len(batches)) as advance:
        for trials in batches:
            losses.append(fusion.fit(views, rows[trials].long(), codes[trials], trials, **options))
            advance("")
    history = by_epoch({"loss": torch.cat(losses).mean(0).tolist()})
    return Prompts(router.views, shots.classes, weights_of(fusion), history, widths)


def _fit_linear(
    router: Router, routed: torch.Tensor, shots: Shots, settings: ChoeSettings
) -> Prompts:
    views, codes = routed[torch.tensor(shots.rows)], torch.tensor(shots.codes, device=routed.device)
    fusion = PromptFusion(routed.new_tensor(router.summaries), len(views), len(shots.classes))
    optimiser = torch.optim.Adam([fusion.weight, fusion.bias], settings.learning_rate, fused=True)
    optimiser.add_param_group({"params": [fusion.prompts], "lr": settings.prompt_learning_rate})
    with progress("Tuning prompts", settings.epochs) as advance:
        losses = train_trials(
            optimiser,
            lambda: (F.cross_entropy(fusion(views).mT, codes, reduction="none").mean(1), 0.0),
            passes=settings.epochs,
            patience=settings.patience,
            margin=_LEAST_IMPROVEMENT,
            setting="choe.learning_rate",
            advance=advance,
        )
    lowest = losses.nan_to_num(torch.inf).cummin(0).values
    history = by_epoch({"loss": lowest.mean(1).tolist()})
    return Prompts(router.views, shots.classes, weights_of(fusion), history)
