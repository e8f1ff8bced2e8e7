"""Shows that check_links.py accepts good links and finds each kind of bad one."""

import tempfile
import unittest
from pathlib import Path

from check_links import check

OTHER = "# C++\n## C#\n## One source's `share`\n```sh\n# a comment\n```\n"


def faults_of(page: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "docs").mkdir()
        Path(folder, "docs/other.md").write_text(OTHER, encoding="utf-8")
        Path(folder, "README.md").write_text(page, encoding="utf-8")
        return check(Path(folder))


class Links(unittest.TestCase):
    def test_files_folders_and_headings_resolve(self) -> None:
        others = (f"docs/other.md#{anchor}" for anchor in ("c", "c-1", "one-sources-share"))
        for link in ("docs", "docs/other.md", "#top", "https://example.com/a#b", *others):
            self.assertEqual(faults_of(f"# Top\n[`a`]({link})"), [], link)

    def test_a_missing_file_is_named_with_its_line(self) -> None:
        page = "```\ncode\n```\n![a](gone.png)"
        self.assertEqual(faults_of(page), ["README.md:4: there is no such file: gone.png"])

    def test_a_missing_heading_is_found(self) -> None:
        for link in ("#c", "docs/other.md#c-2", "docs/other.md#a-comment"):
            self.assertEqual(faults_of(f"[a]({link})"), [f"README.md:1: there is no such heading: {link}"])

    def test_code_has_no_links(self) -> None:
        self.assertEqual(faults_of("`[&](int)`\n```cpp\n[&](int) {}\n```"), [])


if __name__ == "__main__":
    unittest.main()
