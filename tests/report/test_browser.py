"""Pages in headless Chromium, with names that look like code."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from report.reporting import HOSTILE, write_batch

from codeml_like.reports.html.write import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


def observed(page, probe):
    """What the JavaScript `probe` returns once the page has loaded, and whether a name ran.

    The page's policy admits the probe and all other inline script, so only escaping protects it.
    """
    text = re.sub(r"script-src 'sha256-[^']*'", "script-src 'unsafe-inline'", page.read_text())
    text += (
        "<script>const texts = s => [...document.querySelectorAll(s)].map(e => e.textContent);"
        f"onload = () => document.title = JSON.stringify([(() => {{{probe}}})(), 'ran' in window]);"
        "</script>"
    )
    copy = page.with_name("probed.html")
    copy.write_text(text)
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", loaded(copy))[1]))


def loaded(page):
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={page}.profile", "--dump-dom"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "check": True}
    return subprocess.run([*command, page.as_uri()], timeout=120, **options).stdout


def test_sequence_names_show_as_written(hostile_run, tmp_path):
    (page,) = write_report(str(hostile_run), tmp_path / "page.html")
    (drawn, said), ran = observed(page, "return [texts('svg text'), texts('.finding p')];")
    assert not ran
    assert set(HOSTILE) <= set(drawn) and set(HOSTILE) <= set(said)


def test_genes_sort_and_their_names_stay_text(tmp_path):
    names = [*HOSTILE[2:], f"x{HOSTILE[1]}", HOSTILE[0], *(f"gene{n}" for n in range(2000))]
    rows = [
        {"job": name, "statistic": n, "p_value": 1e-9 * n, "q_value": 0.5, "result": f"{name}.json"}
        for n, name in enumerate(names)
    ]
    write_batch(tmp_path, [{"job": "broken", "status": "failed", "message": HOSTILE[1]}, *rows])
    (page,) = write_report(str(tmp_path))
    probe = """
        const jobs = () => texts('#section-2 td:first-child');
        const links = [...document.querySelectorAll('td a')].map(a => a.href);
        const seen = [jobs()], heading = document.querySelector('th.number button');
        heading.click(); seen.push(jobs());
        heading.click(); seen.push(jobs());
        document.querySelector('.tools button:last-child').click(); seen.push(jobs());
        const search = document.querySelector('input');
        search.value = 'ONERROR'; search.dispatchEvent(new Event('input'));
        return [...seen, jobs(), links];
    """
    (at_first, up, down, second_page, matching, links), ran = observed(page, probe)
    assert not ran
    assert at_first == up == names[:25]
    assert down + second_page == names[::-1][:50]
    assert matching == [names[4], "broken"]
    assert len(links) == 25 and all(link.startswith(tmp_path.as_uri()) for link in links)
    assert "1 to 25 of 2,007" in loaded(page)  # the page's own policy admits its script
