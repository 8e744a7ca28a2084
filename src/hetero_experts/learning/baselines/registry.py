"""Every baseline, under the name that ``baseline.name`` takes."""

from hetero_experts.learning.baselines.base import Baseline
from hetero_experts.learning.baselines.dgi import Dgi
from hetero_experts.learning.baselines.edgeprompt import EdgePrompt
from hetero_experts.learning.baselines.gpf_plus import GpfPlus
from hetero_experts.learning.baselines.grace import Grace
from hetero_experts.learning.baselines.graphlora import GraphLora
from hetero_experts.learning.baselines.graphprompt import GraphPrompt
from hetero_experts.learning.baselines.heco import Heco
from hetero_experts.learning.baselines.hero import Hero
from hetero_experts.learning.baselines.hetgpt import HetGpt
from hetero_experts.learning.baselines.hgmae import Hgmae
from hetero_experts.learning.baselines.hgprompt import HgPrompt
from hetero_experts.learning.baselines.label_propagation import LabelPropagation

BASELINES: dict[str, type[Baseline]] = {
    "dgi": Dgi,
    "grace": Grace,
    "heco": Heco,
    "hgmae": Hgmae,
    "hero": Hero,
    "graphprompt": GraphPrompt,
    "gpf_plus": GpfPlus,
    "edgeprompt": EdgePrompt,
    "hgprompt": HgPrompt,
    "hetgpt": HetGpt,
    "graphlora": GraphLora,
    "label_propagation": LabelPropagation,
}
