"""Print sql/dialects/unicode.sql: the characters that DuckDB's tokeniser accepts, as ranges for other engines."""

import duckdb

from nbsql.render import macros

SINGLE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
HEADER = r"""{# Written by tools/unicode_ranges.py. PostgreSQL has no \p{...} classes, and Java's may be old. #}

{% macro character_ranges(ranges, java) -%}
{% for range in ranges.split() %}{% for point in range.split('-') -%}
{{ '-' if not loop.first else '' }}{{ '\\x{' ~ point ~ '}' if java else '\\U' ~ point.zfill(8) }}
{%- endfor %}{% endfor %}
{%- endmacro %}

{# The letters, marks and digits that join into words: all but the single characters. #}
{% macro word_characters(java=false) %}{% for name in ['L', 'M', 'N'] %}{{ nbsql.character_ranges(nbsql.class_ranges(name)[0], java) }}{% endfor %}{% endmacro %}

{% macro class_characters(name) %}{{ nbsql.character_ranges(nbsql.class_ranges(name) | join(' '), false) }}{% endmacro %}"""  # noqa: E501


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
    single = f"regexp_matches(c, '{SINGLE}')"
    call = f"nbsql.character_ranges('{ranges(single)}', java)"
    print(f"\n{{% macro single_characters(java=false) %}}{{{{ {call} }}}}{{% endmacro %}}")
    print("\n{# The ranges of a class that are outside the single characters, and those inside. #}")
    print("{% macro class_ranges(name) %}{{ return({")
    for name in macros().portable_classes():
        own = rf"regexp_matches(c, '\p{{{name}}}')"
        print(f"'{name}': ['{ranges(f'{own} AND NOT {single}')}', '{ranges(f'{own} AND {single}')}'],")
    print("}[name]) }}{% endmacro %}")


if __name__ == "__main__":
    main()
