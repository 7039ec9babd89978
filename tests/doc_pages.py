"""The pages of the manual, with their fenced blocks, headings and links."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "ctl_examples"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *EXAMPLES.glob("**/*.md")])

_BLOCK = re.compile(
    r"^(?: *<!-- (?P<note>not run|file): (?P<detail>[^\n]+) -->\n)?"
    r"(?P<indent> *)(?P<fence>```+|~~~+)(?P<kind>[^\n]*)\n(?P<text>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    page: Path
    line: int
    kind: str
    text: str
    is_run: bool
    file_name: str | None  # under which the page's examples expect this text

    @property
    def place(self):
        return f"{name_of(self.page)}:{self.line}"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            page,
            text.count("\n", 0, found.start("fence")) + 1,
            found["kind"],
            re.sub(f"(?m)^{found['indent']}", "", found["text"]),
            found["note"] != "not run",
            found["detail"] if found["note"] == "file" else None,
        )
        for found in _BLOCK.finditer(text)
    ]


def prose(page):
    return _BLOCK.sub("(block)", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    targets = re.findall(r"""(?:\]\(|\b(?:src|href)=")([^\s)"]+)""", text)
    return [target for target in targets if not re.match(r"[a-z]+:", target)]
