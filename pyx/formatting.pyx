"""Large tables of numbers as text, digit for digit as printf's %f writes them."""

from libc.math cimport fabs, isfinite, signbit
from libc.stdio cimport snprintf
from libc.string cimport memcpy, memset

import numpy as np

ctypedef Py_ssize_t idx

cdef enum:
    LONGEST = 340  # of any number, with up to 17 decimals
    LABEL = -1

cdef bytes TWO_DIGITS = "".join([f"{number:02d}" for number in range(100)]).encode()
cdef const char *two_digits = TWO_DIGITS


cdef inline idx write_number(
    char *out, double value, idx width, idx decimals, double scale
) noexcept nogil:
    cdef double scaled = fabs(value) * scale
    cdef unsigned long long whole = <long long>(scaled + 0.5) if scaled < 1e13 else 0
    cdef unsigned long long limit = 10 * <long long>scale
    cdef idx n_whole = 1, size, _
    cdef bint is_negative = signbit(value) != 0
    cdef char *at
    # Near a tie, the rounding of the product could decide the last digit.
    if not fabs(scaled - <long long>whole) <= 0.498:
        value = value if value == value else fabs(value)  # NaN has no sign in Python
        return snprintf(out, LONGEST, "%*.*f", <int>width, <int>decimals, value)
    while whole >= limit:
        n_whole, limit = n_whole + 1, limit * 10
    size = max(is_negative + n_whole + (decimals > 0) + decimals, width)
    at = out + size
    memset(out, 32, 16)  # a fixed size needs no call; what lies beyond `size` is written over
    if size > 16:
        memset(out, 32, size)
    for _ in range(decimals // 2):
        at -= 2
        memcpy(at, two_digits + 2 * (whole % 100), 2)
        whole //= 100
    if decimals % 2:
        at -= 1
        at[0], whole = <char>(48 + whole % 10), whole // 10
    if decimals:
        at -= 1
        at[0] = b"."
    for _ in range(n_whole):
        at -= 1
        at[0], whole = <char>(48 + whole % 10), whole // 10
    if is_negative:
        at -= 1
        at[0] = b"-"
    return size


def format_numbers(const double[::1] values, idx width, idx decimals, char before):
    """Numbers in one format, each after the character `before`."""
    cdef idx n, at = 0
    cdef double scale = 10.0 ** decimals
    result = bytearray(LONGEST + 10 * len(values))
    cdef char *out = result
    for n in range(values.shape[0]):
        if at + LONGEST + 1 > len(result):
            result.extend(bytes(len(result)))
            out = result
        out[at] = before
        at += 1 + write_number(out + at + 1, values[n], width, decimals, scale)
    return out[:at].decode("ascii")


def format_rows(
    const double[:, ::1] values,  # (n_fields, n_rows); a label's value is its number in `words`
    const idx[:, ::1] fields,  # (n_fields, 2): width and decimals, which are LABEL for a label
    const unsigned char[::1] text,  # the words, end to end
    const idx[::1] words,  # where each starts, and the last ends
    idx first_literal,  # the word before the first field; the others follow, and then that for NaN
):
    cdef idx n_fields = values.shape[0], missing = first_literal + n_fields + 1
    cdef idx longest_word = np.diff(words).max(), row, field, word, size, at = 0
    cdef idx room = (2 * n_fields + 1) * (longest_word + LONGEST)  # for any one row
    cdef double[::1] scales = 10.0 ** np.asarray(fields)[:, 1]
    cdef double value
    result = bytearray(room + 12 * n_fields * values.shape[1])
    cdef char *out = result
    for row in range(values.shape[1]):
        if at + room > len(result):
            result.extend(bytes(len(result)))
            out = result
        for field in range(n_fields + 1):
            word = first_literal + field
            memcpy(out + at, &text[words[word]], words[word + 1] - words[word])
            at += words[word + 1] - words[word]
            if field == n_fields:
                break
            value = values[field, row]
            if fields[field, 1] != LABEL and isfinite(value):
                at += write_number(
                    out + at, value, fields[field, 0], fields[field, 1], scales[field]
                )
                continue
            word = <idx>value if fields[field, 1] == LABEL else missing
            size = words[word + 1] - words[word]
            if fields[field, 0] > size:
                memset(out + at, 32, fields[field, 0] - size)
                at += fields[field, 0] - size
            memcpy(out + at, &text[words[word]], size)
            at += size
    return out[:at].decode("utf-8", "surrogatepass")
