"""What check_code.py accepts and refuses, in a project of a few lines."""

import tempfile
import unittest
from pathlib import Path

from check_code import check

FILES = {
    "README.md": "```cpp\nopen();\n```\n",
    "tests/CMakeLists.txt": "project(p)\nadd_executable(door door.cpp bell.cpp)\nenable_testing()\n",
    "tests/door.cpp": "void enter() {\n  knock();\n\n  open();\n  close();\n}\n",
    "tests/bell.cpp": "ring();\n",
    "tests/unused.cpp": "sneak();\n",
}


def faults(code: str, language: str = "cpp", pages: tuple[str, ...] = ()) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**FILES, "docs/page.md": f"# Page\n```{language}\n{code}\n```\n"}.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        return check(Path(folder), list(pages))


class CheckCode(unittest.TestCase):
    def test_consecutive_lines_pass_however_they_are_indented(self) -> None:
        self.assertEqual(faults("knock();\n    open();\nclose();"), [])

    def test_a_block_with_a_line_missing_is_refused_at_that_line(self) -> None:
        expected = "docs/page.md:4: this line does not come next in tests/door.cpp: close();"
        self.assertEqual(faults("knock();\nclose();"), [expected])

    def test_a_marked_gap_passes(self) -> None:
        self.assertEqual(faults("knock();\n// ...\nclose();"), [])
        self.assertEqual(faults("project(p)\n# ...\nenable_testing()", "cmake"), [])

    def test_runs_come_in_order_from_one_file(self) -> None:
        self.assertEqual(len(faults("close();\n// ...\nknock();")), 1)
        self.assertEqual(len(faults("knock();\n// ...\nring();")), 1)

    def test_part_of_a_line_an_unused_file_and_another_language_back_nothing(self) -> None:
        for code, language in (("void enter()", "cpp"), ("sneak();", "cpp"), ("knock();", "ts")):
            self.assertEqual(len(faults(code, language)), 1, code)

    def test_only_the_named_pages_are_checked(self) -> None:
        self.assertEqual(faults("wrong();", pages=("README.md",)), [])
        self.assertEqual(len(faults("wrong();", pages=("page",))), 1)
        self.assertRaises(SystemExit, faults, "", pages=("missing",))


if __name__ == "__main__":
    unittest.main()
