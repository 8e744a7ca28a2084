"""One atomic save and load, and one fingerprint, for everything that the project stores."""

from hetero_experts.storage.codec import storable
from hetero_experts.storage.files import atomic_write, load, save
from hetero_experts.storage.fingerprints import code_fingerprint, fingerprint, fingerprint_files
from hetero_experts.storage.mapping import spill

__all__ = [
    "atomic_write",
    "code_fingerprint",
    "fingerprint",
    "fingerprint_files",
    "load",
    "save",
    "spill",
    "storable",
]
