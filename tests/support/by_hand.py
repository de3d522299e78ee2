"""Scores rows from a model's scorecard alone, by the joins that docs/scorecard.md gives a reviewer."""

import re

from reference import bag


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def matching(column, is_time=False):
    """SQL for what the line `s` adds to the row `r`, or NULL if the row is not in its band."""
    cell = f"r.{quoted(column)}"
    number = f"epoch({cell})" if is_time else f"TRY_CAST({cell} AS DOUBLE)"
    key = f"nfc_normalize(CAST({cell} AS VARCHAR))"
    gap = f"(least(greatest({number}, s.low), s.high) - s.centre)"
    cycles = {"weekday": "isodow", "month": "month", "hour": "hour"} if is_time else {}
    parts = (f"WHEN '{c}' THEN CASE WHEN {f}({cell}) = s.value::INT THEN s.points END" for c, f in cycles.items())
    return f"""CASE s.reading
        WHEN 'missing' THEN CASE WHEN {cell} IS NULL OR NOT isfinite({number}) THEN s.points END
        WHEN 'range' THEN CASE WHEN isfinite({number}) AND {number} > coalesce(s.low, '-inf')
            AND {number} <= coalesce(s.high, 'inf') THEN s.points END
        WHEN 'curve' THEN CASE WHEN isfinite({number}) THEN s.points + s.slope * {gap} + s.curve * {gap} ** 2 END
        WHEN 'category' THEN CASE WHEN {key} = s.value OR list_contains(s.pooled, {key}) THEN s.points END
        WHEN 'any text' THEN CASE WHEN {cell} IS NOT NULL THEN s.points END
        {" ".join(parts)}
    END"""


def tokens(rows, readings):
    """(id, term, reading, amount, value, times), by the oracle's tokeniser."""
    for term, reading, amount in readings:
        lengths = [int(n) for n in re.findall(r"\d+", reading)] or [1]
        feature = {"kind": "presence" if amount == "presence" else "", "amount": amount}
        feature |= {"shortest": lengths[0], "ngrams": lengths[-1]}
        feature |= {"reading": "characters"} if "characters" in reading else {}
        for row in (row for row in rows if row[term] is not None):
            yield from ((row["id"], term, reading, amount, t, float(n)) for t, n in bag(row[term], feature).items())


def holds(condition, row):
    """One condition of an interaction's band, read as a person would."""
    if condition.endswith(" or missing"):
        name = re.search(r"(\w+) (≤|≠|is)", condition)[1]
        return holds(f"{name} is missing", row) or holds(condition.removesuffix(" or missing"), row)
    if found := re.fullmatch(r"(\w+) is (not )?(missing|present|empty)", condition):
        cell = row[found[1]]
        return {"missing": cell is None, "present": cell is not None, "empty": cell == ""}[found[3]] != bool(found[2])
    if found := re.fullmatch(r"(\w+) ([=≠]) (.*)", condition, re.DOTALL):
        return (row[found[1]] == found[3]) == (found[2] == "=") and (row[found[1]] is not None)
    above, name, sign, edge = re.fullmatch(r"(?:(\S+) < )?(\w+) ([≤>]) (\S+)", condition).groups()
    return row[name] is not None and float(above or "-inf") < row[name] and (row[name] <= float(edge)) == (sign == "≤")


def probabilities(con, card, table, rows, group="''"):
    """{(id, class): probability} for `table`, whose `rows` are also given as dicts. `card` is a Parquet file."""
    con.execute(f"CREATE OR REPLACE TEMP TABLE card AS FROM '{card}'")
    readings = con.sql("SELECT DISTINCT term, reading, amount FROM card WHERE amount IS NOT NULL").fetchall()
    cells = con.sql("SELECT DISTINCT term, band FROM card WHERE reading = 'interaction'").fetchall()
    met = [
        (row["id"], term, band)
        for row in rows
        for term, band in cells
        if all(holds(each, row) for each in re.sub(r" \[\d+]$", "", band).split(" & "))
    ]
    con.execute("CREATE OR REPLACE TEMP TABLE met (id INT, term TEXT, band TEXT)")
    con.execute(
        "CREATE OR REPLACE TEMP TABLE held (id INT, term TEXT, reading TEXT, amount TEXT, value TEXT, times DOUBLE)"
    )
    for name, found in {"met": met, "held": [*tokens(rows, readings)]}.items():
        if found:
            columns = [[*column] for column in zip(*found, strict=True)]
            con.execute(f"INSERT INTO {name} SELECT {', '.join(['unnest(?)'] * len(columns))}", columns)
    types = dict(zip(con.table(table).columns, map(str, con.table(table).types), strict=True))
    terms = {term for (term,) in con.sql("SELECT term FROM card").fetchall()} & types.keys()
    cases = "".join(
        f" WHEN s.term = $t${term}$t$ THEN {matching(term, types[term].startswith(('DATE', 'TIME')))}" for term in terms
    )
    found = con.sql(f"""
        WITH added AS (
            SELECT r.id, s.class_label, sum(CASE
                WHEN s.term = '(base)' OR m.id IS NOT NULL THEN s.points
                WHEN s.amount IS NOT NULL THEN s.points * h.times{cases}
            END) AS score
            FROM {table} AS r
            JOIN card AS s ON s.group_key = {group}
            LEFT JOIN met AS m ON (m.id, m.term, m.band) = (r.id, s.term, s.band)
            LEFT JOIN held AS h ON h.id = r.id AND h.term = s.term AND h.reading = s.reading AND h.amount = s.amount
                AND h.value = s.value
            GROUP BY ALL
        ),
        odds AS (SELECT *, exp(score - max(score) OVER (PARTITION BY id)) AS odds FROM added)
        SELECT id, class_label, odds / sum(odds) OVER (PARTITION BY id) FROM odds""").fetchall()
    con.execute("DROP TABLE card")
    return {(i, label): p for i, label, p in found}
