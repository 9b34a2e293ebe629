import doctest
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "data" / "released").glob("*.md"))
"""The snippets in the manual of version 0.1.0, whose programs must keep their results."""


@pytest.mark.parametrize("page", PAGES + RELEASED, ids=lambda page: f"{page.parent.name}/{page.name}")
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


def signatures(text):
    """Each name in a reference, under its heading, with its parameters."""
    found, owner = {}, ""
    for mark, name, parameters in re.findall(r"^(###|-) `(\w+)(?:\((.*?)\))?`", text, re.MULTILINE):
        owner = name if mark == "###" else owner
        found[name if mark == "###" or name.endswith("Error") else f"{owner}.{name}"] = parameters
    return found


def _takes(new, old):
    """A parameter that was needed may have gained a default."""
    given = old.split(", ")
    return not old or all(
        was in (now, now.partition("=")[0]) for was, now in zip(given, new.split(", ") + [""] * 20, strict=False)
    )


def test_each_released_name_takes_what_it_took_or_is_in_the_changelog():
    old = signatures((ROOT / "tests" / "data" / "released" / "reference.txt").read_text(encoding="utf-8"))
    new = signatures((ROOT / "docs" / "reference.md").read_text(encoding="utf-8"))
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    changed = [name for name in old if name not in new or not _takes(new[name], old[name])]
    assert [name for name in changed if f"`{name}`" not in changelog] == []
