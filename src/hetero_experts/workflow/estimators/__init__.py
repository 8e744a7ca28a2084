"""The Python interface. Estimators call the same stage functions as the Kedro nodes."""

from hetero_experts.workflow.estimators.base import load_model
from hetero_experts.workflow.estimators.choe import ExpertPool, FewShotClassifier
from hetero_experts.workflow.estimators.hope import NodeClassifier
from hetero_experts.workflow.estimators.links import LinkPredictor

__all__ = ["ExpertPool", "FewShotClassifier", "LinkPredictor", "NodeClassifier", "load_model"]
