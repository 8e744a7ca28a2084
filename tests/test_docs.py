import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from docs.generate import DOCS, regenerated
from hetero_experts import cli
from hetero_experts.config import Settings, flatten
from hetero_experts.data.readers.tables.spec import Parts, load_spec
from hetero_experts.workflow.presets import resolve_settings
from hetero_experts.workflow.studies.spec import read_spec
from tests.generated import write_listening
from tests.project import REPOSITORY

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_and_snippets_work(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    assert regenerated(page) == text, "run `make docs`"
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})


def blocks(*languages):
    """Those of every page but the tutorial, which has a test of its own."""
    pattern = re.compile(rf"```(?:{'|'.join(languages)})\n(.*?)```", re.DOTALL)
    pages = (page for page in PAGES if page.stem != "tutorial")
    return [text for page in pages for text in pattern.findall(page.read_text(encoding="utf-8"))]


COMMANDS = [shlex.split(line, comments=True) for line in "".join(blocks("sh")).splitlines()]
# These install, or start servers. `make installs`, test_serving.py and test_faults.py run them.
ELSEWHERE = {"pip", "source", "export", "mlflow", "curl", "dask"}


def test_the_commands_run(project):
    """Small generated tables stand in for each data set. Studies have their own tests."""
    links = write_listening(project.path / "listening")
    quick = "--params", "hope.epochs=1,baseline.pretraining_epochs=1,baseline.epochs=1"
    done = []
    for program, *words in dict.fromkeys(map(tuple, filter(None, COMMANDS))):
        name = Path(program).name
        if name == "make":
            subprocess.run(["make", "-n", *words], cwd=REPOSITORY, check=True, capture_output=True)
        elif name == "python":
            assert (REPOSITORY / words[0]).is_file()
        elif name == "hetero-experts" and words[:1] == ["ui"]:
            assert words[1] in cli.ui.commands
        elif name in ("kedro", "hetero-experts"):
            words = words[name == "kedro" :]
            if "study" in words:
                cli.run.make_context("run", words)
            elif "--config" not in words:

                def stand_in(match):
                    return f"{match[1]}={links if match[2] == 'lastfm' else project.graph_yml}"

                words = [re.sub(r"(dataset|source|trained_on)=([^,]+)", stand_in, w) for w in words]
                if words not in done:
                    project.run(*words, *quick)
                done.append(words)
        else:
            assert name in ELSEWHERE


def test_the_studies_and_settings_that_are_named_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    studies = {file.stem for file in REPOSITORY.glob("conf/base/studies/*.yml")}
    assert set(re.findall(r"study=(\w+)(?![\w/])", text)) <= studies
    settings = flatten(Settings())
    groups = "|".join({key.partition(".")[0] for key in settings if "." in key})
    assert set(re.findall(rf"\b((?:{groups})\.\w+)=", text)) <= settings.keys()


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text[:20])
def test_a_yaml_snippet_is_valid(text, tmp_path):
    if text.startswith(("description", "base")):
        (tmp_path / "study.yml").write_text(text)
        assert read_spec(tmp_path / "study.yml")
    elif text.startswith("parts"):
        for line in text.splitlines():
            assert Parts.model_validate(yaml.safe_load(line)["parts"]).column
    elif text.startswith("hope"):
        assert resolve_settings(yaml.safe_load(text)) != Settings()
    else:
        (tmp_path / "graph.yml").write_text(
            text + "task: {pretrain: {type: a}}" * ("task:" not in text)
        )
        assert load_spec(tmp_path / "graph.yml").nodes
