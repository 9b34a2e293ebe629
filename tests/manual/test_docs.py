import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_give_what_they_show_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for content, name in re.findall(r"```(?:toml|csv)\n(# (\S+)\n.*?)```", text, re.S):
        (tmp_path / name).write_text(content, encoding="utf-8")
    source = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.S))
    snippets = doctest.DocTestParser().get_doctest(source, {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(snippets).failed == 0
    assert [link for link in re.findall(r"\]\(([\w./-]+)\)", text) if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    expected = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8").strip() == expected.strip()
