"""Every setting, with its value in the ``default`` preset.

Settings are grouped by the steps that read them, so changing one outdates only what depends on it.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from hetero_experts.storage import storable

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Exponent = Annotated[float, Field(ge=1)]
Family = Literal["metapaths", "subgraphs", "sampled"]
NamedPaths = tuple[str | tuple[str, ...], ...]


class Block(BaseModel):
    """A group of settings that refuses unknown keys and cannot be changed."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_value_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(info.field_name)].annotation is not bool
        ):
            raise ValueError(f"{value} is not a valid value.")
        return value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else value


@storable("settings.split")
class SplitSettings(Block):
    """How HOPE's labels, or a link task's edges, are divided."""

    name: str | None = None
    """`random`, or one of the data owners' splits. Unset: `official` if there is one."""
    test: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of each class, or of the edges, that a random split tests on."""
    validation: Share = 0.2
    """The share of the remaining labels that selects the epoch."""
    validation_edges: Share = 0.05
    """The same for edges."""
    supervision: Annotated[float, Field(gt=0, lt=1)] = 0.2
    """The share of the training edges that the network learns from. The rest is its graph."""
    max_supervision: Count = 100_000
    """The most edges that it learns from, and the most that select the epoch."""
    negatives: Count = 4
    """False pairs drawn for each of those edges. Each epoch uses one."""
    seed: Seed = 0
    """Apart from the run's `seed`, so that runs with different seeds share their split."""


class MetaPathSettings(Block):
    """Meta-paths to use instead of those that a graph names or that are derived from it."""

    target: NamedPaths = ()
    """For `dataset`: a list such as `[paper-author-paper]`, or the same separated by `+`."""
    source: NamedPaths = ()
    """For `source`."""

    @field_validator("target", "source", mode="before")
    @classmethod
    def _split_text(cls, value: Any) -> Any:
        return [path.strip() for path in value.split("+")] if isinstance(value, str) else value


@storable("settings.channels")
class ChannelSettings(Block):
    """The meta-paths along which features and labels are propagated for HOPE's backbone."""

    family: Family = "metapaths"
    """Follows from `hope.backbone`. Backbones of one family share their stored stages."""
    hops: Natural = 4
    """The longest feature path, and NARS's `R`."""
    link_hops: Natural = 1
    """The same for a link task."""
    subgraphs: Count = 8
    """NARS's `S`, the most subsets of relations."""
    label_hops: Natural = 4
    """The longest label path, at most 3 for links; 0 turns label channels off."""
    max_channels: Count = 32
    """Paths beyond two hops are taken, a length at a time, while a kind has no more than this."""
    max_rows: Count = 2_000_000
    """Likewise, while its channels have no more rows than this, at one for each node."""
    max_gigabytes: Positive = 8.0
    """Channels that would be larger are refused before they are computed."""


@storable("settings.embeddings")
class EmbeddingSettings(Block):
    """The features of every node type, for HOPE's backbone."""

    method: str = "svd"
    """For types without attributes: `svd`, `complex`, `line` or `metapath2vec`."""
    embedding_dim: Count = 64
    """The features of a type, unless it has at most 256 attribute columns."""
    embedding_epochs: Count | None = None
    """The passes of a trained method. Unset: the method's own number."""
    embedding_seed: Seed = 0
    """Apart from the run's `seed`, so that runs with different seeds share their embeddings."""
    use_attributes: bool = True
    """Otherwise every type is treated as having none."""


@storable("settings.hope")
class HopeSettings(Block):
    """The supervised network and its training."""

    backbone: str = "sehgnn"
    """Precomputed: `sehgnn`, `hgamlp`, `nars`. Sampled: `rgcn`, `rgat`, `rgsn`."""
    head: str = "hope"
    """`hope`; `linear`; `mlp`, with as many parameters as `hope`; or `top2`, with an MLP router."""
    hidden_dim: Count = 64
    """`d`, the width of a view."""
    fanouts: Annotated[tuple[Count, ...], Field(min_length=1)] = (15, 20)
    """For each layer of a sampled backbone, the neighbours drawn from each relation."""
    dropout: Share = 0.5
    """In the backbone and the head."""
    input_dropout: Share = 0.5
    """On the channels, once they have a common width."""
    standardise: bool = True
    """Centre each channel and scale it to unit variance."""
    threshold: Annotated[float, Field(ge=-1, le=1)] = 0.6
    """`δ`, the prototype score above which a node qualifies for an expert."""
    min_load: Weight = 0.5
    """`K`, the fewest nodes an expert takes, as a multiple of batch size over experts."""
    max_load: Positive = 3.0
    """`C`, the most nodes an expert takes, likewise."""
    orthogonality: Weight = 0.5
    """`λ`, the weight of the prototypes' orthogonality loss."""
    shared: bool = True
    """Whether there is a shared pathway."""
    elastic: bool = True
    """Whether `K` and `C` apply. Otherwise the threshold alone selects."""
    best_expert: bool = False
    """Whether each node also reaches its best-scoring expert."""
    label_residual: bool = False
    """Whether an MLP adds the label channels to a node's logits. For links it always does."""
    stages: Count = 1
    """Node classifiers trained in turn. Each also learns from the last one's predictions."""
    pseudo_threshold: Share = 0.75
    """The confidence above which a prediction becomes a pseudo-label."""
    pseudo_weight: Weight = 1.0
    """`γ`, the weight of pseudo-labels."""
    voters: Natural = 10
    """The [nearest labelled nodes](predictions.md#the-vote) that may vote; 0 for none."""
    tune_thresholds: bool = True
    """With several labels, choose the decision thresholds on validation labels instead of 0.5."""
    label_smoothing: Share = 0.05
    """The share of each node's training label that is spread over all classes."""
    averaging: Share = 0.975
    """The weights evaluated are a moving average that keeps this share of itself each step."""
    epochs: Count = 200
    """The most epochs."""
    patience: Count = 10
    """Training stops after this many epochs without a lower validation loss."""
    batch_size: Count = 256
    """The most nodes in a training batch."""
    pair_batch_size: Count = 1024
    """The most pairs in a training batch of a link task."""
    learning_rate: Positive = 3e-3
    """Of Adam."""
    weight_decay: Weight = 0.0
    """Decoupled, as in AdamW."""

    _one_or_more = field_validator("fanouts", mode="before")(_as_list)

    @model_validator(mode="after")
    def _check_loads(self) -> Self:
        if self.min_load > self.max_load:
            raise ValueError(f"min_load {self.min_load} is above max_load {self.max_load}.")
        return self


@storable("settings.views")
class ViewSettings(Block):
    """The meta-path graphs that CHoE attends over."""

    max_density: Annotated[float, Field(gt=0, le=1)] = 0.8
    """A derived path that links a larger share of all node pairs is left out."""
    max_edges: Count = 50_000_000
    """In a larger view, attention experts and baselines draw `max_neighbours` for each node."""
    max_neighbours: Count = 32
    """See `max_edges`."""


@storable("settings.alignment")
class AlignmentSettings(Block):
    """The SVD that gives every graph features of one width, for CHoE."""

    feature_dim: Count = 128
    """`F`."""
    structure_below: Count = 32
    """A type with fewer attribute columns than this also counts its neighbours as features."""


@storable("settings.diffusion")
class DiffusionSettings(Block):
    """The banks that CHoE's diffusion experts are given: one for each restart and width."""

    structure: bool = True
    """Whether structural features are diffused as well as the aligned ones."""
    restarts: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], Field(min_length=1)] = (
        0.2,
        0.02,
    )
    """Personalised PageRank's chances of restarting. Aligned features are also kept as they are."""
    steps: Natural = 25
    """The longest walk."""
    widths: Annotated[tuple[Count, ...], Field(min_length=1)] = (12, 48)
    """The principal components that are kept."""

    _one_or_more = field_validator("restarts", "widths", mode="before")(_as_list)


@storable("settings.pretraining")
class PretrainingSettings(Block):
    """CHoE's expert pool and its self-supervised training."""

    experts: Literal["diffusion", "attention"] = "diffusion"
    """`attention` is the paper's kind, and brings the paper's sizes, `τ` and classifier with it."""
    hidden_dim: Count = 16
    """The width of a gate, or an attention expert's `d` over all heads."""
    heads: Count = 2
    """Attention heads in each expert."""
    layers: Count = 1
    """`L`."""
    feature_mask: Share = 0.5
    """The share of the features that noise or the mask hides."""
    edge_mask: Share = 0.5
    """For attention experts, the chance that an edge is dropped."""
    feature_exponent: Exponent = 2.0
    """`γ1`."""
    edge_exponent: Exponent = 2.0
    """For attention experts, `γ2`."""
    edge_weight: Weight = 1.0
    """For attention experts, `λ_edge`."""
    weight_floor: Annotated[float, Field(ge=0, le=1)] = 0.5
    """For attention experts, the share of the semantic weights that is spread evenly."""
    epochs: Natural = 40
    """The most epochs; 0 leaves the experts untrained, as a control."""
    patience: Count = 20
    """Pre-training stops after this many epochs without a lower loss."""
    learning_rate: Positive = 0.03
    """Of Adam."""
    max_nodes: Count = 512
    """On a larger source, an epoch reconstructs `sampled_rows` rows of each view, not all."""
    sampled_rows: Count = 512
    """See `max_nodes`."""

    @model_validator(mode="after")
    def _check_heads(self) -> Self:
        if self.experts == "attention" and self.hidden_dim % self.heads:
            raise ValueError(f"hidden_dim {self.hidden_dim} is no multiple of heads {self.heads}.")
        return self


@storable("settings.routing")
class RoutingSettings(Block):
    """How CHoE mixes its experts on a target graph."""

    temperature: Positive = 1.0
    """`τ`. If it is too low the expert scores saturate, and all experts get the same weight."""
    balance: Weight = 1.0
    """`λ_balance`; 0 turns load balancing off."""
    sharpness: Weight = 300.0
    """Multiplies the scores in equation 17; 0 turns routing off, and weighs all experts alike."""
    use_experts: bool = True
    """Otherwise each layer only averages over the view, as a control."""


@storable("settings.choe")
class ChoeSettings(Block):
    """CHoE's few-shot trials."""

    protocol: Literal["draws", "split"] = "draws"
    """`split` replaces the draws by one trial on the training and test nodes of `split.name`."""
    shots: Count = 5
    """Labelled nodes per class."""
    trials: Count = 100
    """Independent draws of the shots."""
    classifier: Literal["prototypes", "linear"] = "prototypes"
    """`prototypes` reads the next three settings, and the paper's `linear` the four after them."""
    prompt_sharpness: Weight = 1.0
    """How far the prompts follow each bank's held-out likelihood; 0 weighs all banks alike."""
    refinements: Natural = 1
    """Rounds in which unlabelled nodes move the prototypes."""
    unlabelled_shots: Weight = 3.0
    """How many shots a class's unlabelled nodes count for, together."""
    epochs: Count = 500
    """The most epochs."""
    patience: Count = 20
    """A trial stops after this many epochs without a lower loss on its shots."""
    learning_rate: Positive = 1e-3
    """Of Adam, for the classifier."""
    prompt_learning_rate: Weight = 1e-5
    """For the prompts; 0 weighs all views alike. At the classifier's rate one view takes all."""


@storable("settings.baseline")
class BaselineSettings(Block):
    """A few-shot method that CHoE is compared with. What is unset has the method's own value."""

    name: str = "dgi"
    """One of the [baselines](baselines.md)."""
    pretraining_epochs: Natural | None = None
    """The most epochs on the source."""
    pretraining_learning_rate: Positive | None = None
    """On the source."""
    epochs: Count | None = None
    """The most epochs on a trial's shots."""
    learning_rate: Positive | None = None
    """On the shots."""


@storable("settings.prediction")
class PredictionSettings(Block):
    """The pipeline `prediction`."""

    links: Count = 10
    """How many new links it recommends for each source."""


@storable("settings")
class Settings(Block):
    """All the settings of a run."""

    preset: str = "default"
    """`default`, or `paper` for the published equations and settings."""
    seed: Seed = 1
    """Seeds weights, dropout, masks and the draws of shots."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """[Where](performance.md#device-and-precision) networks are trained. `auto` takes any GPU."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of HOPE's training. `auto` is bfloat16 from a width of 128, if the device has it."""
    split: SplitSettings = SplitSettings()
    metapaths: MetaPathSettings = MetaPathSettings()
    channels: ChannelSettings = ChannelSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    hope: HopeSettings = HopeSettings()
    views: ViewSettings = ViewSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    diffusion: DiffusionSettings = DiffusionSettings()
    pretraining: PretrainingSettings = PretrainingSettings()
    routing: RoutingSettings = RoutingSettings()
    choe: ChoeSettings = ChoeSettings()
    baseline: BaselineSettings = BaselineSettings()
    prediction: PredictionSettings = PredictionSettings()


class ClusterSettings(Block):
    """Where a study's runs execute. No result is stored under these."""

    scheduler: str | None = None
    """The address of a Dask scheduler. Unset: Dask's own setting, or else this machine."""
    workers: Count | None = None
    """Processes on this machine. Unset: as many as the cores and the memory allow."""
    threads: Count = 1
    """The cores that each run uses."""


def flatten(values: Any, prefix: str = "") -> dict[str, Any]:
    """Turn nested settings into one dictionary with dotted keys and JSON values."""
    if isinstance(values, BaseModel):
        values = values.model_dump(mode="json")
    if not isinstance(values, dict):
        return {prefix: values}
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}.{key}" if prefix else str(key))
    return flat


def unflatten(flat: dict[str, Any]) -> dict[str, Any]:
    """The reverse of :func:`flatten`."""
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        *groups, name = key.split(".")
        place = nested
        for group in groups:
            if not isinstance(place.get(group), dict):
                place[group] = {}
            place = place[group]
        place[name] = value
    return nested
