"""Comparing what a client reads from pycodeml and from codeml."""

import os
import shutil


def find_codeml():
    """PAML's own program, or None. Debian's command on PATH is a wrapper around the first."""
    for path in filter(None, (shutil.which("/usr/lib/paml/bin/codeml"), shutil.which("codeml"))):
        with open(path, "rb") as file:
            if b"pycodeml" not in file.read(100):
                return os.path.abspath(path)
    return None


def leaves(value, path=""):
    """Nested dictionaries and lists as one dictionary by path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}


def _words(value):
    text = str(value)
    for mark in "(),:;#":
        text = text.replace(mark, " ")
    return text.split()


def _is_close(ours, theirs, path):
    try:
        gap, size = abs(float(ours) - float(theirs)), abs(float(theirs))
    except ValueError:
        return ours == theirs
    if "lnL" in path:
        return gap <= 0.002
    is_rounded = {"N", "S", "N*dN", "S*dS"} & set(path.split("/"))  # to one decimal
    return gap <= 0.01 * size + (0.11 if is_rounded else 0.002)


def differences(ours, theirs):
    """The values that only one has, or that differ by over 0.002 in lnL or about 1% elsewhere."""
    ours, theirs = leaves(ours), leaves(theirs)
    found = {}
    for path in sorted({*ours, *theirs}):
        pair = ours.get(path, "absent"), theirs.get(path, "absent")
        first, second = map(_words, pair)
        words = zip(first, second, strict=False)
        if len(first) != len(second) or not all(_is_close(a, b, path) for a, b in words):
            found[path] = pair
    return found
