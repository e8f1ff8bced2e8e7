"""Fails unless the code in the manual is copied from files that the build or a test uses.

    python3 tests/docs/check_code.py [PAGE...]

A block must be whole, consecutive lines of one file. Indentation and empty lines do not count. Where a block
leaves lines out, it has a line that is only `// ...` (`# ...` in CMake and TOML), and its runs of lines come
in the file's order. A PAGE is a path, or a name in docs/ such as `tutorial`. With none, all are checked.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# For each name that a block can carry, how the names of its files end.
ENDINGS = {
    name: endings
    for names, endings in {
        "cpp c++": (".cpp", ".hpp"),
        "c": (".c", ".h"),
        "csharp cs": (".cs",),
        "ts typescript": (".ts",),
        "js javascript": (".js",),
        "cmake": ("CMakeLists.txt", ".cmake"),
        "toml": (".toml",),
    }.items()
    for name in names.split()
}
GAPS = ("// ...", "# ...")
BLOCK = re.compile(r"^ *```(\S*)[^\n]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Line:
    number: int
    text: str


def read_sources(root: Path) -> dict[str, list[str]]:
    """The lines of each source file, by its path. A file that no other one names is taken to be unused."""
    endings = (*(ending for each in ENDINGS.values() for ending in each), ".py", ".sh")
    texts = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in ("build", "node_modules") and name[0] != "."]
        for path in (Path(folder, name) for name in files if name.endswith(endings)):
            texts[str(path.relative_to(root))] = path.read_text(encoding="utf-8")

    def is_used(path: str) -> bool:
        name = Path(path).name
        if not path.startswith(("tests/", "examples/")) or name == "CMakeLists.txt":
            return True
        names = (name, re.sub(r"\.ts$", ".js", name))  # TypeScript imports a module by either
        return any(name in text for other, text in texts.items() if other != path for name in names)

    return {
        path: [line.strip() for line in text.splitlines() if line.strip()]
        for path, text in sorted(texts.items())
        if is_used(path)
    }


def split_at_gaps(code: str, first_number: int) -> list[list[Line]]:
    runs: list[list[Line]] = [[]]
    for number, text in enumerate(map(str.strip, code.splitlines()), first_number):
        if text in GAPS:
            runs.append([])
        elif text:
            runs[-1].append(Line(number, text))
    return [run for run in runs if run]


def count_equal(run: list[Line], source: list[str], start: int) -> int:
    count = 0
    while count < len(run) and source[start + count:start + count + 1] == [run[count].text]:
        count += 1
    return count


def count_matching(runs: list[list[Line]], source: list[str]) -> int:
    """How many of a block's lines the source has, up to the first that it lacks."""
    matched = position = 0
    for run in runs:
        starts = [start for start in range(position, len(source)) if source[start] == run[0].text]
        counts = [count_equal(run, source, start) for start in starts]
        if len(run) not in counts:
            return matched + max(counts, default=0)
        matched += len(run)
        position = starts[counts.index(len(run))] + len(run)
    return matched


def find_faults(page: str, sources: dict[str, list[str]]) -> Iterator[str]:
    for block in BLOCK.finditer(page):
        if block[1] not in ENDINGS:
            continue
        runs = split_at_gaps(block[2], page.count("\n", 0, block.start(2)) + 1)
        lines = [line for run in runs for line in run]
        files = [path for path in sources if path.endswith(ENDINGS[block[1]])]
        scores = [(count_matching(runs, sources[path]), path) for path in files]
        matched, nearest = max(scores, default=(0, ""))
        if matched < len(lines):
            fault = f"does not come next in {nearest}" if matched else f"is in no used {block[1]} file"
            yield f"{lines[matched].number}: this line {fault}: {lines[matched].text}"


def find_pages(root: Path, names: list[str]) -> list[Path]:
    if not names:
        return [root / "README.md", *sorted(root.glob("docs/**/*.md")), *root.glob("examples/*/README.md")]
    pages = []
    for name in names:
        places = (root / name, root / "docs" / name, root / "docs" / f"{name}.md")
        found = [place for place in places if place.is_file()]
        if not found:
            sys.exit(f"There is no page {name}.")
        pages.append(found[0])
    return pages


def check(root: Path, names: list[str]) -> list[str]:
    pages = find_pages(root, names)
    sources = read_sources(root)
    return [
        f"{os.path.relpath(page, root)}:{fault}"
        for page in pages
        for fault in find_faults(page.read_text(encoding="utf-8"), sources)
    ]


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(__file__).resolve().parents[2], sys.argv[1:])) or 0)
