import pytest
from reading import read, records

from nbsql.files import Wanted


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def load(con, write):
    def load(content, name="data.csv", types=None, unused=(), **options):
        found = read(con, write(content, name), Wanted(options, types or {}, lambda name: name not in unused))
        return records(con, found[0])

    return load


@pytest.fixture
def column(load):
    """The values read from cells of a column x."""

    def column(cells, required=None, **options):
        content = "k\tx\n" + "".join(f"r\t{cell}\n" for cell in cells)
        return [row["x"] for row in load(content, types={"x": required} if required else None, **options)]

    return column
