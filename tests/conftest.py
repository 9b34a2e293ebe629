import os
import shutil
import subprocess

import pytest


def require(program):
    """The program's path. Without it a test is skipped, except in CI, which installs it."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("BVMSYM_REQUIRE_TOOLS") else pytest.skip)(f"{program} is not installed")
    return path


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles LaTeX source, and returns the log."""
    program = require("pdflatex")

    def run(source):
        (tmp_path / "document.tex").write_text(source, encoding="utf-8")
        command = [program, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "document.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=60)
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    return run
