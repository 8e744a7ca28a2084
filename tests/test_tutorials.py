"""The notebooks and the tutorial run as they are written."""

import gc
import re
import shlex

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

from tests.project import REPOSITORY

# What must hold at the end of each notebook.
CHECKS = {
    "1_your_own_tables": "assert answers['right'].mean() > 1.5 * answers.iloc[:, 2].mean()",
    "2_few_shot_transfer": "assert f1_score(test, answers['pre-trained'], average='macro') > 0.4",
    "3_comparing_runs": "assert set(runs['params.hope.head']) == {'linear', 'hope'}",
}


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_a_notebook_is_stored_without_outputs_and_runs(path, project, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.stem]))
    (folder := project.path / "notebooks").mkdir()
    monkeypatch.setenv("IPYTHONDIR", str(project.path / "ipython"))
    notebook.cells.insert(
        0, nbformat.v4.new_code_cell(f"import gc; gc.set_threshold{gc.get_threshold()}")
    )
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()


def test_the_tutorial_leads_to_predictions(project, monkeypatch):
    page = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(project.path)
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            (project.path / "fleet/graph.yml").write_text(text)
        else:
            project.run(*shlex.split(text.removeprefix("kedro run")))
    trained, later = (
        pd.read_csv(path, index_col="id") for path in project.versions("hope_predictions.csv")
    )
    assert trained.loc["N10156", ["prediction", "split"]].tolist() == ["EMBRAER", "unlabelled"]
    assert later["prediction"].equals(trained["prediction"])
