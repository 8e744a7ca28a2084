"""Imports DGL, which has no wheel for some platforms, only when a feature needs it."""

from typing import Any

from hetero_experts.errors import InputError


def require_dgl(feature: str) -> Any:
    """Import DGL and return it, or refuse in the name of the ``feature`` that needs it."""
    try:
        import dgl
    except (ImportError, OSError) as error:
        raise InputError(
            f"{feature} needs DGL 1.1.3, which exists for Python 3.11 on Linux and macOS: "
            f"pip install dgl==1.1.3. Importing it failed with: {error}"
        ) from error
    return dgl
