import gzip

import pytest
from data.reading import refusal

from codeml_like.data import text


@pytest.mark.parametrize("saved", [b"a\r\nb\r\n", b"a\rb\r", b"\xef\xbb\xbfa\nb\n"])
def test_line_ends_and_byte_order_marks_vanish(tmp_path, saved):
    (tmp_path / "my file").write_bytes(saved)
    assert text.read_text(tmp_path / "my file", "my file") == "a\nb\n"


@pytest.mark.parametrize(
    ("saved", "phrase"),
    [
        (b"a\nM\xfcller", "line 2: this is not UTF-8"),
        ("2 3".encode("utf-16"), "not UTF-8"),
        ("2 3".encode("utf-16-le"), "not UTF-8"),
        (gzip.compress(b"2 3", mtime=0), "uncompressed"),
    ],
)
def test_other_bytes_are_refused(tmp_path, saved, phrase):
    (tmp_path / "gene").write_bytes(saved)
    assert phrase in refusal(text.read_text, tmp_path / "gene", "gene")


def test_files_that_cannot_be_opened_are_named(tmp_path):
    assert refusal(text.read_text, tmp_path / "gene", "gene").startswith("gene: no such file")
    assert refusal(text.read_text, tmp_path, "folder").startswith("folder: cannot be read")


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "gene").write_bytes(b"\xff" * 11)
    assert "limit of 10" in refusal(text.read_text, tmp_path / "gene", "gene", 10)
