import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from bvmsym.cli.main import main

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_with_its_solutions_and_carries_its_pictures(path, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(path, 4)
    saved = pictures(notebook)
    exercises = [cell.source for cell in notebook.cells if cell.source.startswith("**Exercise")]
    solutions = [re.search(r"<details>.*```python\n(.*assert .*)```.*</details>", own, re.DOTALL) for own in exercises]
    assert len(solutions) >= 2 and all(solutions)
    notebook.cells += [nbformat.v4.new_code_cell(solution[1]) for solution in solutions]
    NotebookClient(notebook, timeout=300, store_widget_state=False).execute()
    assert pictures(notebook) == saved > 0


def test_lab_copies_the_course_and_keeps_a_students_work(tmp_path):
    (tmp_path / NOTEBOOKS[0].name).write_text("mine")
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [path.name for path in NOTEBOOKS]
    assert (tmp_path / NOTEBOOKS[0].name).read_text() == "mine"


def test_lab_says_how_to_get_a_newer_edition(tmp_path, capsys):
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0 and "older" not in capsys.readouterr().out
    nbformat.write(nbformat.v4.new_notebook(), old := tmp_path / NOTEBOOKS[1].name)
    before = old.read_bytes()
    assert main(["lab", str(tmp_path), "--copy-only"]) == 0 and old.read_bytes() == before
    assert f"older edition: {old.name}.\nFor the new ones, name another folder" in capsys.readouterr().out
