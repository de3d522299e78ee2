"""The DuckDB types in which Trino's values come to Python or a file."""

import re
from dataclasses import dataclass
from decimal import Decimal

from sqlglot import exp


def own_type(kind: str) -> str:
    """DuckDB's name for one of Trino's types. One that it lacks crosses as text."""
    if "row(" in kind or kind.startswith(("unknown", "interval", "varbinary", "ipaddress", "json", "time(")):
        return "VARCHAR"
    if kind.startswith("timestamp"):
        return "TIMESTAMPTZ" if kind.endswith("zone") else "TIMESTAMP"
    # sqlglot reads `number` as a DECIMAL, which has three decimals in DuckDB.
    return exp.DataType.build(re.sub(r"\bnumber\b", "varchar", kind), dialect="trino").sql("duckdb")


@dataclass
class Digits:
    """What a `number` column's values need. That type has no fixed precision or scale, so only they can say."""

    whole: int = 0
    scale: int = 0
    finite: bool = True
    fit_doubles: bool = True

    def add(self, number: Decimal | None) -> None:
        if number is None:
            return
        if not number.is_finite():
            self.finite = False
            return
        whole, _, fraction = f"{number:f}".partition(".")
        self.whole = max(self.whole, len(whole.lstrip("-0")))
        self.scale = max(self.scale, len(fraction.rstrip("0")))
        self.fit_doubles &= Decimal(f"{float(number):.15g}") == number

    @property
    def own_type(self) -> str:
        """The first of a double, a decimal and text that rounds none of them."""
        if self.fit_doubles:
            return "DOUBLE"
        return f"DECIMAL(38, {self.scale})" if self.finite and self.whole + self.scale <= 38 else "VARCHAR"
