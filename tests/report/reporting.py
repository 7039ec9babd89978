"""Making results, and reading pages."""

from html.parser import HTMLParser
from pathlib import Path

from codeml_like.api import read_control, run_control
from codeml_like.reports.batch_rows import JobRows
from codeml_like.reports.batch_tables import write_tables
from codeml_like.reports.html.write import write_report

EXAMPLES = Path(__file__).parents[2] / "ctl_examples"
HOSTILE = (
    "</script><script>ran=1</script>",
    '"><img src=x onerror=ran=1>',
    "</text></svg><svg onload=ran=1>",
    r"$\nothing{$ & {{ 7*7 }}",
    "javascript:ran=1",
    "<!--\u4eba]]>",
)


def run(folder, settings, tree="tree.nwk"):
    tree_line = f"treefile = {EXAMPLES / 'data' / tree}\n" if tree else ""
    (folder / "run.ctl").write_text(f"{settings}\n{tree_line}outfile = mlc\n")
    run_control(read_control(str(folder / "run.ctl")))
    return folder / "mlc"


def write_batch(folder, rows):
    usual = {"status": "ok", "dataset": 1, "tree": 1, "null": "A_null", "alternative": "A"}
    jobs = [JobRows([usual | row], []) for row in rows]
    write_tables(folder, lambda: jobs, len(jobs), is_whole=True)


class Parsed(HTMLParser):
    """A page's tags, and the text that a reader sees."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page.read_text(encoding="utf-8"))
        self.text = "\n".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if not self.cdata_elem and data.strip():
            self.texts.append(data)


def report_of(path, out=None):
    return Parsed(write_report(str(path), out)[0])
