"""Kedro's project settings. The settings of a run are in ``config.py``."""

from hetero_experts.orchestration.config_loader import (
    SettingsLoader,
    folder_resolver,
    study_folder_resolver,
)
from hetero_experts.orchestration.hooks import CheckpointHooks, ProgressHooks, ProvenanceHooks
from hetero_experts.orchestration.session import Session

HOOKS = (ProgressHooks(), CheckpointHooks(), ProvenanceHooks())
SESSION_CLASS = Session
CONFIG_LOADER_CLASS = SettingsLoader
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    "merge_strategy": {"parameters": "soft"},
    "custom_resolvers": {"folder": folder_resolver, "study_folder": study_folder_resolver},
}
