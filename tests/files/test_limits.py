"""A file past a limit is refused with the limit's name, and one within it is read."""

import gzip
import json

import pytest
from reading import refusal

START = "y,c\n" + "a,p\n" * 300
LONG = "x" * 17_000_000
# Gzip members can be joined, so this is a line of 2 GB.
ENDLESS = gzip.compress(b"x" * 1_000_000) * 2000


@pytest.mark.parametrize(
    "parts",
    [
        [START, "b,", LONG, LONG],  # which outgrows DuckDB's buffer
        [START, 'b,"', LONG, '"\na,p\n'],
        [LONG, ",", START],
        [START, 'b,"', LONG[:9_000_000], "\n", LONG[:9_000_000], '"\n'],
    ],
    ids=["last", "quoted", "header", "cell of two lines"],
)
def test_a_line_past_the_limit(load, parts):
    assert "16 MB" in refusal(load, "".join(parts))


@pytest.mark.parametrize(
    ("name", "start", "options"),
    [
        ("a.csv.gz", START.encode(), {}),
        ("a.csv.gz", START.encode("utf-16"), {}),
        ("a.csv.gz", "é".encode() * 2_000_000, {}),
        ("a.csv.gz", START.encode(), {"encoding": "cp1252"}),
        ("a.jsonl.gz", b'{"a": 1}\n{"a": "', {}),
        ("a.json.gz", b'[{"a": 1}, {"a": "', {}),
    ],
    ids=["ascii", "utf-16", "accents", "given encoding", "JSON Lines", "JSON array"],
)
def test_an_endless_line(load, name, start, options):
    assert "16 MB" in refusal(load, gzip.compress(start) + ENDLESS, name, **options)


def test_a_line_that_passes_the_limit_only_as_utf_8(load):
    assert "16 MB" in refusal(load, START.encode() + b"b," + b"\x80" * 12_000_000, encoding="cp1252")


def test_long_files_without_line_feeds_are_read(load):
    cell = LONG[:6_000_000]
    assert load("y,c\r" + f"a,{cell}\r" * 3) == [{"y": "a", "c": cell}] * 3
    assert load(json.dumps([{"c": cell}] * 3), "a.json") == [{"c": cell}] * 3


def test_too_many_columns(load):
    def wide(count):
        return ",".join(f"measurement_number_{i}" for i in range(count)) + "\n" + ",".join("1" * count)

    assert "6,000 columns, more than the limit of 5000 features" in refusal(load, wide(6000))
    assert "over 10,000 columns, and the limit is 5000 features" in refusal(load, wide(50_000))
    assert "limit of 5000 features" in refusal(load, json.dumps({f"x{i}": 1 for i in range(6000)}), "a.jsonl")


def test_a_long_header_is_read_whole(load):
    names = [letter * 50_000 for letter in "abc"]
    assert load(",".join(names) + "\n1,2,3\n") == [dict(zip(names, [1, 2, 3], strict=True))]
