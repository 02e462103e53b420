"""The manual builds, with no broken link. test_packages.py runs the tutorial."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def build(root):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", Path("site").absolute()]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_the_manual_builds():
    result = build(ROOT)
    assert result.returncode == 0, result.stderr
    assert 'src="robots.gif"' in Path("site/index.html").read_text()


@pytest.mark.parametrize("link", ["tasks.md#no-such-heading", "../no_such_file"])
def test_a_broken_link_fails_it(link):
    for name in ("docs", "scripts", "tests/releases"):
        shutil.copytree(ROOT / name, Path("copy", name))
    for name in ("README.md", "CONTRIBUTING.md", "LICENSE", "mkdocs.yml"):
        shutil.copy(ROOT / name, "copy")
    Path("copy/docs/glossary.md").write_text(f"# Glossary\n[a link]({link})\n")
    result = build("copy")
    assert result.returncode != 0 and result.stderr.count("WARNING") == 1 and "no" in result.stderr
