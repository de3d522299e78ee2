{# Counting scans a source several times, and a sample, a LIMIT or a random number may give other rows each time. The engine's plan
   says whether that can happen. Such rows are stored or, where they cannot be, read twice and compared.
   `ask` runs a query and gives its rows. #}

{% macro may_change(source, ask) %}
    {% set plan = ask(nbsql.plan_of('SELECT * FROM ' ~ source.sql ~ ' AS nbsql_source')) | map('last') | join('\n') %}
    {{ return(nbsql.is_unsteady(plan)) }}
{% endmacro %}

{% macro mentions(plan, steps) %}{{ return(steps | select('in', plan) | list | length > 0) }}{% endmacro %}

{# Whether two scans give other rows, in the columns that `outline` reads or in the `fold` that each is dealt to. #}
{% macro differs(source, outline, ask, fold=none) %}
    {% if not source.may_change %}{{ return(false) }}{% endif %}
    {% set query = nbsql.fingerprint(source, outline, fold) %}
    {% set first, second = ask(query)[0], ask(query)[0] %}
    {{ return(first[0] != second[0] or (first[1] | float - second[1] | float) | abs > 1.0e-11 * first[1] | float) }}
{% endmacro %}

{% macro must_be_steady(source, outline, ask, fold=none) %}
    {% if nbsql.differs(source, outline, ask, fold) %}
        {{ nbsql.refuse('This source is drawn at random, or for another reason gives other rows each time it is read. Store it in a table first.') }}
    {% endif %}
{% endmacro %}

{# One row that sums up a source's rows in any order: a digest of their exact columns, and the size of their fractions. A sum of
   fractions in a view may vary in its last digits, so those are not digested. A hundred of them are enough to tell rows apart. #}
{% macro fingerprint(source, outline, fold) -%}
{% set exact, sizes = [nbsql.as_text(fold.sql) if fold else "''"], [] -%}
{% for column in nbsql.each(outline.types, nbsql.column_or_none, [source]) | select -%}
    {% if column.type == 'number' %}{% do sizes.append('coalesce(ln(1 + abs(' ~ nbsql.number(nbsql.readable(column, 'number')) ~ ')), 0)') -%}
    {% else %}{% do exact.append(nbsql.any_text(nbsql.cell(column), column.type)) %}{% endif -%}
{% endfor -%}
{% set text %}{% for some in exact | batch(50) %}{{ '' if loop.first else ' || ' }}concat_ws('|', '', {{ some | join(', ') }}){% endfor %}{% endset -%}
SELECT {{ nbsql.as_text('sum(digest)') }} AS digest, coalesce(sum({{ nbsql.as_real('digest') }} * size), 0) AS size
FROM (
    SELECT {{ nbsql.from_hex("'0000000' || substr(" ~ nbsql.md5_hex(text) ~ ', 1, 8)') }} AS digest, {{ nbsql.as_real(sizes[:100] | join(' + ') or '0') }} AS size
    FROM {{ source.sql }} AS nbsql_source
) AS nbsql_digests
{%- endmacro %}
