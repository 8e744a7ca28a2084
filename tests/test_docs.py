import re

import pytest

from docs.generate import DOCS, regenerated

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current_and_its_links_and_snippets_work(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    assert regenerated(page) == text, "run `make docs`"
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
