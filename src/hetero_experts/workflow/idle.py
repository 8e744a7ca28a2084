"""Which settings are read only under some choice of the others."""

from collections.abc import Iterator

from hetero_experts.config import Settings, flatten

_Names = dict[str, str]
"""For each group, the names of some of its settings."""


def idle_settings(settings: Settings, task: str | None) -> Iterator[tuple[str, str]]:
    """Yield each setting that nothing reads, and what would. The ``task`` may be unknown."""
    hope, routing, choe = settings.hope, settings.routing, settings.choe
    family, experts = settings.channels.family, settings.pretraining.experts
    readers: dict[str, tuple[bool, _Names]] = {
        "a node task": (
            task != "links",
            {
                "hope": "batch_size label_smoothing voters tune_thresholds label_residual stages",
                "channels": "hops",
                "split": "validation",
            },
        ),
        "a link task": (
            task != "nodes",
            {
                "hope": "pair_batch_size",
                "channels": "link_hops",
                "split": "validation_edges supervision max_supervision negatives",
            },
        ),
        "a trained embeddings.method": (
            settings.embeddings.method != "svd",
            {"embeddings": "embedding_epochs embedding_seed"},
        ),
        "a sampled backbone": (family == "sampled", {"hope": "fanouts"}),
        "a precomputed backbone": (family != "sampled", {"channels": "hops link_hops"}),
        "hope.backbone=nars": (family == "subgraphs", {"channels": "subgraphs"}),
        "a head other than linear": (hope.head != "linear", {"hope": "shared"}),
        "hope.head=hope": (
            hope.head == "hope",
            {"hope": "threshold min_load max_load orthogonality elastic best_expert"},
        ),
        "hope.elastic=true": (hope.elastic, {"hope": "min_load max_load"}),
        "hope.stages above 1": (hope.stages > 1, {"hope": "pseudo_threshold pseudo_weight"}),
        "pretraining.experts=attention": (
            experts == "attention",
            {"pretraining": "edge_mask edge_exponent edge_weight weight_floor"},
        ),
        "pretraining.experts=diffusion": (
            experts == "diffusion",
            {"diffusion": " ".join(flatten(settings.diffusion))},
        ),
        "routing among experts": (
            routing.use_experts and routing.sharpness > 0,
            {"routing": "temperature balance"},
        ),
        "choe.protocol=draws": (choe.protocol == "draws", {"choe": "shots trials"}),
        "choe.classifier=linear": (
            choe.classifier == "linear",
            {"choe": "epochs patience learning_rate prompt_learning_rate"},
        ),
        "choe.classifier=prototypes": (
            choe.classifier == "prototypes",
            {"choe": "prompt_sharpness refinements unlabelled_shots"},
        ),
    }
    for reader, (is_chosen, groups) in readers.items():
        for group, names in {} if is_chosen else groups.items():
            yield from ((f"{group}.{name}", reader) for name in names.split())
