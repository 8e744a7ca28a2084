import os
from pathlib import Path

import pytest
from hypothesis import settings

import hetero_experts  # noqa: F401  (turns telemetry off before any test imports a library)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real graphs. Tests that ask for it are skipped when there is none."""
    folder = os.environ.get("HETERO_EXPERTS_DATA")
    if not folder:
        pytest.skip("HETERO_EXPERTS_DATA is not set")
    return Path(folder)
