"""Fails unless every C++, C and C# block in the manual is, line for line, code that the build compiles.

A block may leave lines out and indent them differently.
"""

import re
import sys
from pathlib import Path


def lines_of(code: str) -> list[str]:
    return [" ".join(line.split()) for line in code.splitlines() if line.strip()]


def contains(source: list[str], block: list[str]) -> bool:
    rest = iter(source)
    return all(line in rest for line in block)


def count_faults(root: Path, language: str, files: str) -> int:
    sources = [
        lines_of(path.read_text(encoding="utf-8"))
        for folder in ("tests", "examples")
        for path in (root / folder).rglob(files)
        if "node_modules" not in path.parts
    ]
    faults = 0
    for page in [*root.glob("*.md"), *(root / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if not any(contains(source, lines_of(block[1])) for source in sources):
                line = text.count("\n", 0, block.start()) + 1
                print(f"{page.relative_to(root)}:{line}: this code is in no file of tests/ or examples/")
                faults += 1
    return faults


def main(root: Path) -> int:
    languages = {"cpp": "*.[ch]pp", "c": "*.c", "csharp": "*.cs"}
    return 1 if sum(count_faults(root, *language) for language in languages.items()) else 0


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parents[2]))
