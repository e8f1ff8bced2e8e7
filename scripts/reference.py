"""Generates the API reference in build/docs, and fails on any of Doxygen's warnings.

Doxygen is given filtered copies of the installed headers. It reads only `///` comments, and the headers use
`//` for two things that belong in the reference. The comment that opens a file describes that file, and the
class that the file is named after. A comment between two empty lines is the heading of what follows it.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = "client/c client/cpp ecs load_tests protocol replication server testing transport".split()
INSTALLED = (
    *(f"{library}/include/**/*.h*" for library in LIBRARIES),
    "http/include/**/web_file.hpp",
    "service/include/**/flag.hpp",
)
# Namespaces that the headers need, and games do not.
HIDDEN = r"(?:matchwood::)?(?:\w+_detail|attaching|blend|hosting|record|recording|replication|saving)"

HIDDEN_CODE = re.compile(
    rf"^namespace {HIDDEN} \{{\n(?:[^\n]*\n\}}$|.*?^\}}  // namespace {HIDDEN}$)"
    r"|^template <>\nstruct std::.*?^\};",
    re.MULTILINE | re.DOTALL,
)
OPENING = re.compile(r"(?://.*\n)*")
EXAMPLE = re.compile(r"^ *///   .*\n(?:(?: *///\n)* *///   .*\n)*", re.MULTILINE)
HEADING = re.compile(r"(?<=\n\n)( *)// (?!NOLINT)([^.:\n]+)[.:] *(.*\n(?: *// .*\n)*)(?=\n)")


def escape_comments(code: str) -> str:
    """Outside backticks and examples, a comment is plain text, and none of it is markup."""

    def escape(comment: re.Match[str]) -> str:
        return re.sub(r"(`[^`]*`)|[<@\\#%]|(?<!\w)::", lambda found: found[1] or f"\\{found[0]}", comment[0])

    return re.sub(r"(?:(?<=///<)|(?<=// )(?!  )).*", escape, code)


def to_doxygen(code: str) -> str:
    return re.sub(r"^( *)//(?!/| NOLINT)", r"\1///", code, flags=re.MULTILINE)


def describe_class(code: str, name: str, description: str) -> str:
    """Puts the description ahead of the class, and of any comment that it has already."""
    definition = rf"(?im)^(?:///.*\n)*(?:template <.*\n)?(?:class|struct) {name}\b[^;\n]*\{{"
    return re.sub(definition, lambda found: f"{description}///\n{found[0]}", code, count=1)


def group_under_headings(code: str) -> str:
    """A group ends at the next heading, or with the part of the class or file that it is in."""
    while heading := HEADING.search(code):
        indent, title, text = heading.groups()
        rest = code[heading.end():]
        scope_end = r"^ ?(?:private:|protected:|\};)" if indent else r"^(?:\}  // namespace|#ifdef|#endif)"
        ends = (HEADING.search(rest), re.search(scope_end, rest, re.MULTILINE))
        end = min((found.start() for found in ends if found), default=len(rest))
        opening = f"/// @name {title.replace('`', '')}\n/// {text[:1].upper()}{text[1:]}/// @{{\n"
        code = f"{code[:heading.start()]}{opening}{rest[:end]}/// @}}\n\n{rest[end:]}"
    return code


def filter_header(header: Path) -> str:
    code = escape_comments(HIDDEN_CODE.sub("", header.read_text(encoding="utf-8")))
    opening = OPENING.findall(code)[0]
    code = describe_class(code.removeprefix(opening), header.stem.replace("_", ""), to_doxygen(opening))
    code = to_doxygen(f"/// @file\n{opening}\n{group_under_headings(code)}")
    return EXAMPLE.sub(r"/// @code\n\g<0>/// @endcode\n", code)


def filter_front_page(page: Path) -> str:
    """Makes each name a link, which Doxygen warns of if it leads nowhere."""
    return re.sub(r"`(?:mw::([\w:]+)|<(matchwood/.*?)>)`", lambda name: (
        f'@ref matchwood::{name[1]} "{name[1]}"' if name[1] else f'@ref {name[2]} "{name[2]}"'
    ), page.read_text(encoding="utf-8"))


def write_input(folder: Path) -> None:
    for header in (header for pattern in INSTALLED for header in ROOT.glob(pattern)):
        if header.parent.name != "detail":
            copy = folder / str(header).rpartition("/include/")[2]
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(filter_header(header), encoding="utf-8")
    (folder / "index.md").write_text(filter_front_page(ROOT / "docs/reference.md"), encoding="utf-8")


def main() -> int:
    output = ROOT / "build/docs"
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    settings = f'{(ROOT / "scripts/Doxyfile").read_text(encoding="utf-8")}HTML_OUTPUT = "{output}"\n'
    with tempfile.TemporaryDirectory() as folder:
        write_input(Path(folder))
        return subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
