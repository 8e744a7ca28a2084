"""Settings."""
from pydantic import BaseModel


class SplitSettings(BaseModel):
    name: str | None = None
    test: float = 0.2
    validation: float = 0.2
    seed: int = 0
