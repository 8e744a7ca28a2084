"""Reports a fault in a file under that file's name."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from hetero_experts.errors import InputError

_FAULTS = (
    ValueError,
    OSError,
    EOFError,
    NotImplementedError,
    OverflowError,
    csv.Error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Put ``place`` before the message of any fault that bad content raises in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__
    except MemoryError:
        raise InputError(f"{place} does not fit in the memory that is left.") from None
    except _FAULTS as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{place} cannot be read: {cause.rstrip('.')}.") from error
