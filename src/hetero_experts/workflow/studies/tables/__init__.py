"""What is shown of a study. It depends on nothing but ``results.csv``."""

from hetero_experts.workflow.studies.tables.curves import sweeps
from hetero_experts.workflow.studies.tables.markup import to_latex, to_markdown
from hetero_experts.workflow.studies.tables.summary import summary_tables

__all__ = ["summary_tables", "sweeps", "to_latex", "to_markdown"]
