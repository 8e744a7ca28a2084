"""Self-contained HTML reports: no script, and nothing fetched from anywhere."""

from hetero_experts.workflow.report.pages import render_run_report, render_study_report

__all__ = ["render_run_report", "render_study_report"]
