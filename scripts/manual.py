"""Hooks for MkDocs. They add the pages that lie outside docs/, and check links to the checkout."""

import logging
import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
OUTSIDE = {"index.md": ROOT / "README.md", "contributing.md": ROOT / "CONTRIBUTING.md"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, source in OUTSIDE.items():
        files.append(File.generated(config, name, abs_src_path=str(source)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """A link to a file that is not in the manual becomes text."""
    folder = OUTSIDE.get(page.file.src_uri, DOCS / page.file.src_uri).parent
    pages = {source: DOCS / name for name, source in OUTSIDE.items()}

    def relink(link: re.Match[str]) -> str:
        text, path, anchor = link.groups("")
        target = (folder / path).resolve()
        if not target.exists():
            logging.getLogger("mkdocs.hooks").warning(f"{page.file.src_uri}: {path} is missing")
        target = pages.get(target, target)
        if not target.is_relative_to(DOCS):
            return text
        return f"[{text}]({os.path.relpath(target, DOCS)}{anchor})"

    return re.sub(r"\[([^][]+)\]\(([\w./-]+)(#[\w-]+)?\)", relink, markdown)
