"""What a ``graph.yml`` may say."""

import codecs
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.tables.yaml_text import read_yaml
from hetero_experts.errors import InputError, preview, unknown_name, validate

Name = Annotated[str, Field(min_length=1)]
_one_or_more = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[list[str], _one_or_more]
Names = Annotated[list[Name], _one_or_more, Field(min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The key that a bare value stands for, where one may be given in place of the mapping.
    shorthand: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _as_mapping(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item is not None}
        if cls.shorthand:
            return {cls.shorthand: value}
        raise ValueError(f"expected the keys {', '.join(cls.model_fields)}, not {value!r:.60}.")


class Condition(_Section):
    """Keeps the rows whose value is one of some texts, or lies in a range of numbers or dates."""

    shorthand = "one_of"

    one_of: Texts | None = None
    min: Name | None = None
    max: Name | None = None
    format: Name | None = None


class Feature(_Section):
    """An attribute column. Its type is inferred unless it is given."""

    shorthand = "column"

    column: Name
    type: Literal["number", "category", "date", "text"] | None = None
    format: Name | None = None
    split: Name | None = None

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.split and (self.format or self.type not in (None, "category")):
            raise ValueError("`split` makes lists of categories, not of numbers or dates.")
        if self.format and self.type not in (None, "date"):
            raise ValueError("`format` is for dates.")
        return self


class Table(_Section):
    """Where a table is, how it is written, and which of its rows count."""

    file: Names
    package: Name | None = None
    format: Literal["csv", "parquet", "excel"] | None = None
    sheet: Name | None = None
    encoding: Name = "utf-8-sig"
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    quote: Annotated[str, Field(max_length=1)] = '"'
    decimal: Literal[".", ","] | None = None
    columns: Names | None = None
    missing: Texts | None = None
    where: dict[Name, Condition] = {}

    @field_validator("separator", mode="before")
    @classmethod
    def _unescape_tab(cls, value: Any) -> Any:
        return "\t" if value == r"\t" else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding, as cp1252 or utf-16 are.") from None
        return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


class Time(_Section):
    """The column that says when a row came to be: numbers, or dates."""

    shorthand = "column"

    column: Name
    format: Name | None = None


class Keyed(Table):
    """A table whose rows each name a node."""

    id: Names
    time: Time | None = None


class Nodes(Keyed):
    """A table with one row for each node of a type."""

    features: Annotated[list[Feature], _one_or_more] = []
    isolated: Literal["keep", "drop"] = "keep"


class End(_Section):
    """The node at one end of each row's edge."""

    type: Name
    column: Names
    split: Name | None = None

    @model_validator(mode="after")
    def _splits_one_column(self) -> Self:
        if self.split and len(self.column) > 1:
            raise ValueError("`split` needs a single column.")
        return self


class Edges(Table):
    """A table with an edge in each row."""

    name: Name
    source: End
    target: End
    weight: Name | None = None
    time: Time | None = None

    @property
    def relation(self) -> Relation:
        return Relation(self.source.type, self.name, self.target.type)


class Parts(_Section):
    """The official split: by a column and the values that stand for each part, or by time."""

    shorthand = "column"

    column: Name | None = None
    train: Names | None = None
    validation: Names | None = None
    test: Names | None = None
    unused: Names | None = None
    validation_from: Name | None = None
    test_from: Name | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        by_column = self.column or self.train or self.validation or self.test or self.unused
        by_time = self.validation_from or self.test_from
        if (by_column and by_time) or not (self.column or self.test_from):
            raise ValueError(
                "give either `column`, perhaps with the values of each part, or `test_from`, "
                "perhaps with `validation_from`."
            )
        return self


class Pretrain(_Section):
    """Pre-train on the nodes of a type."""

    type: Name


class Classify(Pretrain):
    """Predict a column of a node table, or of a table of ``labels``."""

    label: Name
    labels: Keyed | None = None
    split: Name | None = None
    multilabel: bool = False
    parts: Parts | None = None
    merge: dict[Name, Names] = {}
    min_class_size: Annotated[int, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _merges_once(self) -> Self:
        names = [name for kept, others in self.merge.items() for name in {kept, *others}]
        if len(set(names)) < len(names):
            raise ValueError(f"`merge` puts {max(names, key=names.count)!r} in two classes.")
        return self

    @property
    def columns(self) -> list[str]:
        """The columns of the labels and of their parts."""
        return [self.label, *([self.parts.column] if self.parts and self.parts.column else [])]


class Link(_Section):
    """Predict the edges of a relation. Its end types are needed only to tell namesakes apart."""

    relation: Name
    source: Name | None = None
    target: Name | None = None
    parts: Parts | None = None

    def find(self, entries: list[Edges]) -> Relation:
        """Return the one relation of these entries that is meant."""
        relations = list(dict.fromkeys(entry.relation for entry in entries))
        if not relations:
            raise InputError("`task.link` needs its relation under `edges`.")
        if not (named := [each for each in relations if each.name == self.relation]):
            raise unknown_name("relation", self.relation, dict.fromkeys(r.name for r in relations))
        fitting = [
            each
            for each in named
            if self.source in (None, each.source) and self.target in (None, each.target)
        ]
        if len(fitting) != 1:
            raise InputError(
                f"`task.link` fits {len(fitting)} relations named {self.relation!r}. Give the "
                f"`source` and `target` types of one of these: {preview(named, 20)}."
            )
        return fitting[0]


class Task(_Section):
    """What is to be learned."""

    classify: Classify | None = None
    link: Link | None = None
    pretrain: Pretrain | None = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(goal is not None for _, goal in self) != 1:
            raise ValueError("give exactly one of `classify`, `link` and `pretrain`.")
        return self

    @property
    def node_type(self) -> str:
        """The target type, unless the task is `link`."""
        return next(goal.type for goal in (self.classify, self.pretrain) if goal)

    @property
    def parts(self) -> Parts | None:
        return next((goal.parts for goal in (self.classify, self.link) if goal), None)


class GraphSpec(_Section):
    """A whole ``graph.yml``."""

    nodes: dict[Name, Nodes] = {}
    edges: list[Edges] = []
    unlisted: Literal["drop", "add"] = "drop"
    metapaths: Annotated[list[Name | Names], _one_or_more] = []
    task: Task


def load_spec(path: Path) -> GraphSpec:
    """Read and validate a ``graph.yml``."""
    with reading(path):
        return validate(GraphSpec, read_yaml(path) or {}, "key")
