"""Print sql/dialects/unicode.sql: the characters that DuckDB's tokeniser accepts, as ranges for other engines."""

import duckdb

from nbsql.render import macros

SINGLE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
CONDITIONS = {
    "single_characters": f"regexp_matches(c, '{SINGLE}')",
    "word_characters": rf"regexp_matches(c, '[\p{{L}}\p{{M}}\p{{N}}]') AND NOT regexp_matches(c, '{SINGLE}')",
}
HEADER = r"""{# Written by tools/unicode_ranges.py. PostgreSQL has no \p{...} classes, and Java's may be old. #}

{% macro character_ranges(ranges, java) -%}
{% for range in ranges.split() %}{% for point in range.split('-') -%}
{{ '-' if not loop.first else '' }}{{ '\\x{' ~ point ~ '}' if java else '\\U' ~ point.zfill(8) }}
{%- endfor %}{% endfor %}
{%- endmacro %}"""


def ranges(condition: str) -> str:
    found = duckdb.sql(f"""
        SELECT printf('%x-%x', min(i), max(i)) FROM (
            SELECT i, i - row_number() OVER (ORDER BY i) AS run
            FROM (SELECT i, chr(i::INT) AS c FROM range(1, 1114112) t(i) WHERE i NOT BETWEEN 55296 AND 57343)
            WHERE {condition})
        GROUP BY run ORDER BY min(i)""").fetchall()
    return "".join(f"{' ' if i % 10 else chr(10)}{run}" for i, (run,) in enumerate(found))


def main() -> None:
    print(HEADER)
    for name, condition in CONDITIONS.items():
        call = f"nbsql.character_ranges('{ranges(condition)}', java)"
        print(f"\n{{% macro {name}(java=false) %}}{{{{ {call} }}}}{{% endmacro %}}")
    print("\n{% macro class_characters(name) %}{{ nbsql.character_ranges({")
    for name in macros().portable_classes():
        print(f"'{name}': '" + ranges(rf"regexp_matches(c, '\p{{{name}}}')") + "',")
    print("}[name], false) }}{% endmacro %}")


if __name__ == "__main__":
    main()
