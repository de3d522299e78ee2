{# The few strongest findings of each row, by the wide plan. Each is a column (see findings.sql), so the strongest is the `greatest` of
   them, and the next is the greatest of the rest. No rows are grouped or held, and only the winners are put in words. #}

{# Whether a call that explains can do so here. Tokens and embeddings have no column for each term. Each place adds steps and joins
   to the query, and Spark and Trino would make the tables of words again for each. #}
{% macro explains_wide(outline, options) %}
    {% set places = (options.get('reasons') or options.get('top') or 0) | int %}
    {{ return(1 <= places <= 10 and not nbsql.copies_ctes() and not outline.dimensions
        and not outline.features | selectattr('reads', 'eq', 'tokens') | list
        and nbsql.lookup_owners(outline, false) | length > 0 and nbsql.fits_wide(outline, false)) }}
{% endmacro %}

{# CTEs that end in nbsql_leading: nbsql_found with these columns for each place p of so many `places`:
     nbsql__leader<p>    the j of the finding in that place, or NULL if there is none
     nbsql__<p>_<field>  what it saw, for each of `fields`
   Findings are ranked by the formula `size`, and take a place only on the `condition`. In both, [j] stands for a finding's number. #}
{% macro leaders(findings, places, size, condition, fields) -%}
nbsql_leaders0 AS (
    SELECT *{% for _ in findings %},
        {{ nbsql.strength(size | replace('[j]', loop.index)) }} AS nbsql__strength{{ loop.index }}{% endfor %}
    FROM nbsql_found{{ nbsql.fence() }}
),
{% for p in range(1, places + 1) -%}
nbsql_leaders{{ p }} AS (
    SELECT *, CASE{% for _ in findings %}
        WHEN nbsql__strength{{ loop.index }} = nbsql__greatest{{ p }} AND {{ nbsql.is_unplaced(loop.index, p - 1) }} AND {{ condition | replace('[j]', loop.index) }} THEN {{ loop.index }}{% endfor %}
        END AS nbsql__leader{{ p }}
    FROM (
        SELECT *, greatest({% for _ in findings %}{{ '' if loop.first else ',' }}
            CASE WHEN {{ nbsql.is_unplaced(loop.index, p - 1) }} THEN nbsql__strength{{ loop.index }} END{% endfor %}
        ) AS nbsql__greatest{{ p }}
        FROM nbsql_leaders{{ p - 1 }}{{ nbsql.fence() }}
    ) AS nbsql_compared{{ nbsql.fence() }}
),
{% endfor -%}
nbsql_leading AS (
    SELECT *{% for p in range(1, places + 1) %}{% for field in fields %},
        {{ nbsql.of_leader(p, findings | map(attribute='saw') | map(attribute=field, default='') | list, nbsql.as_real('NULL') if field == 'x' else nbsql.as_text('NULL')) }} AS nbsql__{{ p }}_{{ field }}
    {%- endfor %}{% endfor %}
    FROM nbsql_leaders{{ places }}{{ nbsql.fence() }}
)
{%- endmacro %}

{# Whether the finding j took none of the first so many `places`. #}
{% macro is_unplaced(j, places) -%}
{% for p in range(1, places + 1) %}{{ '' if loop.first else ' AND ' }}nbsql__leader{{ p }} <> {{ j }}{% else %}true{% endfor %}
{%- endmacro %}

{# The item of the finding in place p. `items` has SQL for each finding, or nothing where it is the NULL `otherwise`. #}
{% macro of_leader(p, items, otherwise='NULL') -%}
{% if items | select | list -%}
CASE nbsql__leader{{ p }}{% for item in items %}{% if item %} WHEN {{ loop.index }} THEN {{ item }}{% endif %}{% endfor %} END
{%- else %}{{ otherwise }}{% endif %}
{%- endmacro %}

{# nbsql_worded<p>: the rows of the last such step, or of nbsql_leading, with nbsql__words<p>. #}
{% macro worded_leader(p, words, joins) -%}
nbsql_worded{{ p }} AS (
    SELECT d.*, {{ words }} AS nbsql__words{{ p }}
    FROM {{ 'nbsql_worded' ~ (p - 1) if p > 1 else 'nbsql_leading' }} AS d
    {{ joins }}{{ nbsql.fence() }}
)
{%- endmacro %}

{# nbsql_reasoned, as nbsql.reasons gives it. `kept` and `names` are for nbsql.finding_columns. #}
{% macro leading_reasons(job, count, kept, names) -%}
{% set findings = nbsql.wide_findings(job, 'reason') -%}
{% set places = [count, findings | length] | min -%}
{{ nbsql.finding_columns(job, job.score, findings, kept, ['k', 'probability'] + names) }},
{{ nbsql.leaders(findings, places, 'nbsql__finding[j]', nbsql.is_reason('nbsql__finding[j]'), ['feature', 'value', 'x']) }},
{{ nbsql.bin_descriptions(answers=false) }},
{{ nbsql.reason_tables(job.outline, '(SELECT lookup AS feature, value FROM nbsql_lookups)') -}}
{% for p in range(1, places + 1) %}{% set d = 'd.nbsql__' ~ p ~ '_' -%}
{{ nbsql.worded_leader(p, nbsql.reason(job.outline, d), nbsql.reason_joins(job.outline, d)) }},
{% endfor -%}
nbsql_reasoned AS (
    SELECT *, {{ nbsql.without_blanks(nbsql.list_of(nbsql.prefixed('nbsql__words', range(1, places + 1)))) }} AS nbsql__reasons
    FROM nbsql_worded{{ places }}
)
{%- endmacro %}

{# nbsql_explained, as nbsql.explanations gives it, but already in order if the job is. Rows are sorted before they are
   stacked, which takes half the memory. #}
{% macro leading_explanations(job, top, per_column, kept) -%}
{% set findings = nbsql.wide_findings(job, 'column' if per_column else 'feature') -%}
{% set places, contributions = [top, findings | length] | min, nbsql.prefixed('nbsql__finding', range(1, findings | length + 1)) -%}
{% set sides = nbsql.time_sides(job.outline) if per_column else [] -%}
{% set features, values, amounts = [], nbsql.prefixed('nbsql__words', range(1, places + 1)), [] -%}
{{ nbsql.finding_columns(job, job.positive, findings, kept, ['top', 'likeliest', 'subject', 'rival']) }},
{{ nbsql.leaders(findings, places, 'abs(nbsql__finding[j])', 'nbsql__top IS NOT NULL', ['feature', 'value', 'x'] + (sides if per_column else ['part'])) }},
{{ nbsql.bin_descriptions(answers=not per_column) }},
{% for p in range(1, places + 1) -%}
    {% set own = 'nbsql__' ~ p ~ '_' -%}
    {% do features.append(nbsql.of_leader(p, nbsql.feature_names(findings))) -%}
    {% do amounts.append(nbsql.of_leader(p, contributions)) -%}
{{ nbsql.worded_leader(p, nbsql.column_words('d.' ~ own, sides), nbsql.finding_joins('d.' ~ own)) if per_column
    else nbsql.worded_leader(p, nbsql.term_words('d', own), nbsql.description_joins('d', own)) }},
{% endfor -%}
{% if places < findings | length -%}
    {% set rest %}{% for finding in contributions %}{{ '' if loop.first else ' + ' }}CASE WHEN {{ nbsql.is_unplaced(loop.index, places) }} THEN {{ finding }} ELSE 0 END{% endfor %}{% endset -%}
    {% do features.append("CASE WHEN nbsql__leader1 IS NOT NULL THEN '(other)' END") %}{% do values.append('NULL') %}{% do amounts.append(rest) -%}
{% endif -%}
{% set listed -%}
(
        SELECT *{% for amount in amounts %},
            {{ amount }} AS nbsql__amount{{ loop.index }}{% endfor %}
        FROM {{ nbsql.with_rivals_named('nbsql_worded' ~ places) }} AS nbsql_labelled{{ ' ORDER BY nbsql__row' if job.ordered else '' }}
    ) AS nbsql_rows
{%- endset -%}
nbsql_explained AS (
    {#- A row of an unknown group keeps one row, which is empty. #}
    SELECT *
    FROM (
    {{ nbsql.stack('*', {'nbsql__place': range(1, features | length + 1) | list, 'nbsql__feature': features, 'nbsql__value': values,
        'nbsql__contribution': nbsql.prefixed('nbsql__amount', range(1, amounts | length + 1))}, listed) }}
    ) AS nbsql_stacked
    WHERE nbsql__feature IS NOT NULL OR nbsql__place = 1
)
{%- endmacro %}

{# The words of a column's finding, which has a value for each of the time's `sides` too. #}
{% macro column_words(d, sides) %}
    {% set words = [] %}
    {% for side in sides %}{% do words.append(nbsql.reading_words(nbsql.literal(side), d ~ side)) %}{% endfor %}
    {{ return(nbsql.all_sides(words + [nbsql.finding_words(d)])) }}
{% endmacro %}
