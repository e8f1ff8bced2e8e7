"""Fails unless every relative link in the Markdown files leads to a file, and to a heading if it names one.

    python3 tests/docs/check_links.py
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"`[^`\n]*`|\]\((?![a-z]+:)([^)\s]+)\)")  # a span of code, which is skipped, or a link


def read_prose(page: Path) -> str:
    """A page with its blocks of code left blank."""
    return BLOCK.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


def find_anchors(page: Path) -> set[str]:
    """As GitHub makes them: the second heading with the anchor `a` gets `a-1`."""
    headings = re.findall(r"^#+ +(.*)", read_prose(page), re.MULTILINE)
    slugs = Counter(re.sub(r"\]\(.*?\)|[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{slug}-{rank}" if rank else slug for slug, count in slugs.items() for rank in range(count)}


def find_faults(page: Path) -> Iterator[str]:
    for number, line in enumerate(read_prose(page).splitlines(), 1):
        for link in (found[1] for found in LINK.finditer(line) if found[1]):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{number}: there is no such file: {link}"
            elif anchor and target.suffix == ".md" and anchor not in find_anchors(target):
                yield f"{number}: there is no such heading: {link}"


def find_pages(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in ("build", "node_modules") and name[0] != "."]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def check(root: Path) -> list[str]:
    pages = sorted(find_pages(root))
    return [f"{page.relative_to(root)}:{fault}" for page in pages for fault in find_faults(page)]


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(__file__).resolve().parents[2])) or 0)
