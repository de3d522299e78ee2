"""The SQL that converts each column of text to the type that sql/files finds for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, cast

from nbsql.errors import NbsqlError, warn
from nbsql.files.options import Ask, Wanted, shown, spell
from nbsql.render import literal, macros

# The orders that a date's numbers of one or two digits can have, by how many there are and what else it holds.
ORDERS = {"%b": ["d", "dy"], "^%Y": ["md"], "": ["dm", "md", "dmy", "mdy", "ymd"]}


class Verdict(NamedTuple):
    place: int
    family: str  # number, time, clock, boolean or text
    shapes: list[str]  # of the cells that are not missing
    sorts: list[str]
    cells: int
    example: str
    untidy: bool  # some cell needs trimming, or is one of the user's markers
    all_fit: bool  # date_format
    is_truth: bool  # every cell is true or false
    markers: int
    marker: str
    unit: str | None
    point: str | None  # the decimal mark, unless cells such as `unmarked` leave it open
    borrowed: bool  # from the other columns
    unmarked: str
    strays: int | None  # cells that do not fit the family
    stray: str
    stray_shape: str
    groups: list[dict[str, Any]] | None  # its cells by shape, if more of those shapes would change nothing
    may_list_codes: bool  # every cell is like 4 or 1,2, and none like 0,5, 2,2 or 1,05
    file_has_decimal_commas: bool  # in a column that cannot be such lists


class Doubt(NbsqlError):
    """A column that cannot be typed with confidence."""


@dataclass(frozen=True)
class Scan:
    """Rows of text cells, named c0, c1 and so on."""

    ask: Ask
    source: str  # the file, for messages
    rows: str
    wanted: Wanted

    def verdicts(self, names: Sequence[str], cells: Sequence[str]) -> list[Verdict]:
        wanted, found = self.wanted, list[Verdict]()
        own = [[wanted.types.get(n.lower()), wanted.used(n), wanted.needs(n), n.lower() in wanted.codes] for n in names]
        for _ in range(2):  # the first rows, and then all of them
            found = [*map(Verdict._make, self.ask(macros().typed_file(self.rows, cells, own, wanted.options, found)))]
            if found[-1].cells < macros().typing_rows():
                break
        return found[:-1]

    def converted(self, name: str, cell: str, found: Verdict) -> str:
        """A doubtful column is refused if it is needed, and is otherwise text."""
        text = str(macros().tidied(cell, self.wanted.options)) if found.untidy else cell
        if found.family == "text":
            return text
        if self.wanted.needs(name) and (mended := _mended(name, text, found)):
            return self.converted(name, mended, self.verdicts([name], [mended])[0]._replace(stray_shape=""))
        present = str(macros().unmarked(text)) if "absent" in found.sorts else text
        if found.family == "embedding":
            return f"CAST({present} AS DOUBLE[])"
        column = Column(self, name, present, found, name.lower() in self.wanted.types)
        try:
            sql: str = column.refuse_strays() if found.strays else getattr(column, found.family)()
        except Doubt as doubt:
            if not self.wanted.needs(name):
                return text
            as_text = f' To read the column as text, pass kinds={{{shown(name)}: "categorical"}} (--kind).'
            raise NbsqlError(f"{column} {doubt}.{'' if column.required else as_text}") from None
        if found.markers:
            warn(f"{column} has {found.markers:,} cell(s) such as {shown(found.marker)}, which count as missing.")
        return sql


def _mended(name: str, cell: str, found: Verdict) -> str | None:
    """SQL for a number without a unit that its column's name gives, as mass_kg does, or in ordinary digits."""
    unit = re.sub(r".*\d\s*", "", found.stray) if found.stray_shape == "measure" else ""
    if unit and unit.lower() in re.split(r"[ _()\[\]]", name.lower()):
        pattern = rf"(\d){macros().gap_pattern()}?\Q{unit}\E$"
        return f"regexp_replace({cell}, {literal(pattern)}, '\\1')"
    is_wide = found.stray_shape == "odd number" and re.search("[０-９]", found.stray)
    return f"translate({cell}, '０１２３４５６７８９．', '0123456789.')" if is_wide else None


@dataclass(frozen=True)
class Column:
    scan: Scan
    name: str
    cell: str  # SQL for the tidied text, or NULL where it is missing
    found: Verdict
    required: bool  # a model has learnt its type

    def __str__(self) -> str:
        return f"Column {shown(self.name)} of {self.scan.source}"

    def refuse_strays(self) -> NoReturn:
        found, options = self.found, self.scan.wanted.options
        expected = {
            "number": f"numbers like {shown(found.example if found.example != found.stray else 12)}",
            "time": "dates of one format",
            "clock": "times of day",
            "boolean": "true or false",
        }[found.family]
        remedy = "Correct the cells"
        if not re.search(r"\d", found.stray):
            missing = spell("missing", [*options["missing"], found.stray] if "missing" in options else found.stray)
            remedy = f"If that marks a missing value, pass {missing}; if it is in a row of notes, delete that row"
        elif found.family == "time":
            remedy += f", or pass {spell('date_format', '%d/%m/%Y')} or another"
        elif found.stray_shape == "measure":
            remedy = "Remove the unit from the cells"
        elif found.family == "number" and self.required and "time" in found.sorts:
            remedy = "If the model learnt a spreadsheet's serial dates, train it again on dates"
        cells = f"{found.strays:,} cells do not, such as" if found.strays != 1 else "one cell is"
        verb = "must" if self.required else "seems to"
        raise Doubt(f"{verb} hold {expected}, but {cells} {shown(found.stray)}. {remedy}")

    def boolean(self) -> str:
        return f"(lower({self.cell}) IN ({macros().true_words()}, '1.0'))"

    def clock(self) -> str:
        return f"CAST({macros().local_time(self.cell, '')} AS TIME)"

    def number(self) -> str:
        found, wanted, shapes = self.found, self.scan.wanted, set(self.found.shapes)
        unmarked = f"has numbers like {shown(found.unmarked)}"
        if not found.point:
            options = (spell(option, "," if "," in found.unmarked else ".") for option in ("thousands", "decimal"))
            raise Doubt(f"{unmarked}, which can be read two ways. Pass {', or '.join(options)}")
        if example := self._code_list():
            if self.name.lower() in wanted.codes:
                return self.cell
            remedy = f"If they are decimals, pass {spell('decimal', ',')}"
            raise Doubt(f"has cells like {shown(example)}, which may be decimals or lists of codes. {remedy}")
        if found.borrowed:
            warn(f'{self} {unmarked}. As in other columns, "{found.point}" marks decimals.')
        if found.unit == "%" and re.search("(?i)pct|percent|%", self.name):
            warn(f"{self} has percentages, which are read as fractions: 12% is 0.12.")
        is_bare = found.point == "." and "amount" not in found.sorts and "thousands" not in wanted.options
        number = self.cell if is_bare else macros().undressed(self.cell, found.point)
        if shapes and shapes <= {"whole", "long"}:
            return f"CAST({number} AS BIGINT)"
        if self.name.lower() in wanted.codes:
            [(digits, pair)] = self.scan.ask(macros().code_trial(self.scan.rows, self.cell, number))
            if "huge" in shapes and shapes <= {"whole", "long", "huge"} and digits <= 38:
                return f"CAST({number} AS DECIMAL(38, 0))"
            both = pair and f"{self} has both {' and '.join(map(shown, pair))}"
            if both and not self.required:
                warn(f"{both}, so it is read as text. If they are one value, spell them alike.")
                return self.cell
            if both:
                warn(f"{both}, which count as one because the model learnt numbers. To part them, train on it too.")
        return f"CAST({number} AS DOUBLE)"

    def _code_list(self) -> str | None:
        """A cell such as 1,2, if the column seems to hold the answers to a multiple-choice question."""
        options = self.scan.wanted.options
        if not self.found.may_list_codes or self.required or "decimal" in options:
            return None
        [(collides, recurs, ascends)] = self.scan.ask(macros().code_list_signs(self.scan.rows, self.cell))
        if options.get("delimiter") == ";":  # which is chosen because commas mark decimals
            collides = ascends = None
        return cast(str | None, collides or recurs or (None if self.found.file_has_decimal_commas else ascends))

    def time(self) -> str:
        shapes, form = set(self.found.shapes), self.scan.wanted.options.get("date_format")
        if form and self.found.all_fit:
            parsed, kind = f"strptime({self.cell}, {literal(form)})", re.search("%-?[HIMSTXc]", form) and "TIMESTAMP"
            return f"timezone('UTC', {parsed})" if "%z" in form.lower() else f"CAST({parsed} AS {kind or 'DATE'})"
        if shapes <= {"date", "timestamp"}:
            return f"CAST({self.cell} AS {'DATE' if shapes == {'date'} else 'TIMESTAMP'})"
        if shapes == {"zoned"}:
            return f"timezone('UTC', CAST({self.cell} AS TIMESTAMPTZ))"
        return self._local_time(form or "")

    def _local_time(self, form: str) -> str:
        """Dates such as 13/02/2024, which are read when one order of their parts fits them all, and starts `form`."""
        example, needed = self.found.example, self.scan.wanted.needs(self.name)
        day = re.split(rf"{macros().at_pattern()}\d+:", example)[0]
        zoned = bool(re.search(f":.*{macros().zone_pattern()}$", example))
        slots = re.sub(r"\d+", "%{}", re.sub(r"\d{4}", "%Y", re.sub("[A-Za-z]+", "%b", day)))
        orders = next(orders for sign, orders in ORDERS.items() if re.search(sign, slots))
        days = [slots.format(*order) for order in orders if len(order) == slots.count("{}")]
        trials = sorted(self.scan.ask(macros().date_trials(self.scan.rows, self.cell, days, zoned)))
        fitting = {day: years for day, misfit, *years in trials if not misfit and (form or day).startswith(day)}
        # 13/02/24 could start with its year, but not if that part has twice as many values as the last.
        fewest = min((years[0] for years in fitting.values()), default=0)
        likely = [day for day in fitting if not (needed and day[1] == "y" and fitting[day][0] >= 2 * fewest)]
        is_clear = needed and (len(likely) == 1 or likely and len(day) == len("01.02.24"))
        if self.found.shapes == ["dotted date"] and not (is_clear or self.required):  # versions, or codes
            return self.cell
        if not likely:
            misfits = " and ".join(map(shown, dict.fromkeys([example, *(trial[1] or example for trial in trials)])))
            raise Doubt(f"has dates that fit no one format, such as {misfits}. Correct them, or pass date_format")
        if len(likely) > 1:
            choices = " or ".join(spell("date_format", day) for day in likely)
            raise Doubt(f"has dates like {shown(example)}, whose parts could be in either order. Pass {choices}")
        day, (_, first, last, timed, zone) = likely[0], fitting[likely[0]]
        if len(fitting) > 1 or "%y" in day and last >= 2040:
            warn(f"{self} is read as {day}, from {first} to {last}. If that is wrong, write years in full.")
        if zone and needed:
            hours = macros().zone_hours()[zone]
            warn(f"{self} has times in {zone}, which is read as {hours:+} hours from UTC. If wrong, write the offset.")
        return f"CAST({macros().local_time(self.cell, day, zoned)} AS {'TIMESTAMP' if timed else 'DATE'})"
