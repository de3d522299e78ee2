{# Matches a model's features to a source's columns, and turns rows into observations, all at run time. #}

{# A fault for a label, group or category of a CSV file that DuckDB's reader would respell as a number: where
   the model learnt it as text or, if `counting`, where two spellings would become one. #}
{% macro respelt_codes(source, counting) -%}
SELECT 5, 'Column "' || name || '" holds "' || arg_max(cell, length(cell)) || '", which DuckDB reads as the number ' || CAST(x AS VARCHAR)
        || '. Read the file with read_csv(..., types = {' || nbsql_literal(name) || ': ''VARCHAR''}), in a view or a table.', '', ''
    FROM (
        SELECT DISTINCT c.name, t.value AS wanted, cell, TRY_CAST(cell AS DOUBLE) AS x, {{ nbsql.spelling('cell') }} AS spelling
        FROM nbsql_needed AS s
        JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.value{{ '' if counting else " AND t.value = 'text'" }}
        JOIN nbsql_columns AS c ON lower(c.name) = lower(s.value) AND c.type = 'number'
        JOIN nbsql_csv_cells({{ source }}) AS typed ON typed.name = c.name
        WHERE s.part IN ('label', 'by') OR s.feature IN (SELECT feature FROM nbsql_readings WHERE reads = 'category')
    )
    WHERE isfinite(x) GROUP BY name, wanted, x
    HAVING count(DISTINCT spelling) > 1 OR wanted = 'text' AND bool_or(regexp_matches(spelling, '[.].*0$|[eE]|[0-9]{17}'))
{%- endmacro %}

{# nbsql_readers (a row for each column that the model names), nbsql_roles (one row) and nbsql_plan (a row for each
   kind of observation). `needs` is a list of the parts whose columns must exist, `outputs` a SQL list of the names that
   must not. If `folded`, a feature that heads a lookup reads with all its edges. Follows nbsql.readings. #}
{% macro any_plan(model, needs, outputs='CAST([] AS VARCHAR[])', folded=false) -%}
{% set name = "' || c.name || '" -%}
{% set faults %}SELECT 1 AS place, '{{ nbsql.no_column("' || value || '", "' || CASE part WHEN 'label' THEN 'the label' ELSE 'the model needs it' END || '") }}' AS message,
        'columns' AS among, value AS name
    FROM nbsql_needed WHERE lower(value) NOT IN (SELECT lower(name) FROM nbsql_columns)
    UNION ALL
    SELECT 2, CASE WHEN NOT CASE t.value{% for wanted, families in nbsql.readable_as().items() %} WHEN '{{ wanted }}' THEN c.family IN ({{ nbsql.literals(families) }}){% endfor %} END
        THEN '{{ nbsql.wrong_type(name, "' || c.declared || '", "' || t.value || '") }}'
        WHEN c.family IN ('list', 'map') AND f.reads IS DISTINCT FROM 'tokens' THEN '{{ nbsql.not_single(name) }}' END AS mismatch, '', ''
    FROM nbsql_needed AS s
    JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.value
    JOIN nbsql_columns AS c ON lower(c.name) = lower(s.value)
    LEFT JOIN nbsql_readings AS f ON f.feature = s.feature
    WHERE mismatch IS NOT NULL
    UNION ALL
    SELECT 3, '{{ nbsql.clash(name) }}', '', '' FROM nbsql_columns AS c WHERE list_contains({{ outputs }}, lower(c.name))
    UNION ALL
    SELECT 4, '{{ nbsql.reserved(name) }}', '', '' FROM nbsql_columns AS c WHERE starts_with(lower(c.name), 'nbsql__')
    UNION ALL
    {{ nbsql.respelt_codes('nbsql__source', 'label' in needs) }}
{%- endset -%}
nbsql_columns AS MATERIALIZED (FROM nbsql_describe(nbsql__source)),
{{ nbsql.boolean_words(model) }},
nbsql_needed AS (SELECT * FROM nbsql_settings WHERE part IN ({{ nbsql.literals(needs + ['by', 'column']) }})),
{{ nbsql.raising('nbsql_matching', nbsql.first_fault(faults, "SELECT 'columns' AS among, name FROM nbsql_columns")) }},
nbsql_readers AS (
    SELECT t.feature AS column_name, c.name, {'place': c.place, 'type': c.type, 'wanted': t.value,
        'yes': coalesce(y.word, 'true'), 'no': coalesce(n.word, 'false'),
        'exact': NOT EXISTS (FROM nbsql_settings WHERE {{ nbsql.rounds_keys() }})} AS reader
    FROM nbsql_settings AS t
    JOIN nbsql_columns AS c ON lower(c.name) = lower(t.feature)
    LEFT JOIN nbsql_words AS y ON y.part = 'true' AND y.column_name = t.feature
    LEFT JOIN nbsql_words AS n ON n.part = 'false' AND n.column_name = t.feature
    WHERE t.part = 'type'
),
nbsql_roles AS MATERIALIZED (
    SELECT first(r.reader) FILTER (s.part = 'label') AS nbsql__labels, first(r.reader) FILTER (s.part = 'weight_column') AS nbsql__weights,
        first(r.name) FILTER (s.part = 'weight_column') AS nbsql__weight_name, list(r.reader ORDER BY s.n) FILTER (s.part = 'by') AS nbsql__groups
    FROM nbsql_settings AS s JOIN nbsql_readers AS r ON r.column_name = s.value
    HAVING (FROM nbsql_matching)
),
nbsql_members AS (
    SELECT f.feature, r.name, struct_insert(r.reader, reads := f.reads, reading := f.reading, missing := f.missing,
        "numeric" := f.reads IN ('number', 'bin') OR f.reads = 'category' AND f.reading IS NOT NULL, edges := coalesce(e.edges, [])) AS m
    FROM nbsql_readings AS f
    JOIN nbsql_readers AS r ON r.column_name = f.column_name
    LEFT JOIN (
        SELECT feature, list(n ORDER BY n) AS edges
        FROM (SELECT feature, n FROM nbsql_settings WHERE part = 'edge'{{ ' UNION FROM nbsql_cuts' if folded else '' }}) GROUP BY feature
    ) AS e ON e.feature = f.feature
),
nbsql_plan AS MATERIALIZED (
    SELECT f.* EXCLUDE (amount), f.amount AS counted_as, m1.name, m1.m AS m1, m2.m AS m2, m3.m AS m3,
        CASE WHEN f.reads = 'number' THEN 'moments' WHEN f.absences THEN 'rows' WHEN f.reads <> 'tokens' THEN 'count' END AS part
    FROM nbsql_readings AS f
    LEFT JOIN nbsql_members AS m1 ON m1.feature = coalesce(f.member1, f.feature)
    LEFT JOIN nbsql_members AS m2 ON m2.feature = f.member2
    LEFT JOIN nbsql_members AS m3 ON m3.feature = f.member3
    WHERE (FROM nbsql_matching)
    UNION ALL BY NAME
    SELECT '' AS feature, 'class' AS part, 'prior' AS reads, true AS scored, true AS heads
)
{%- endmacro %}

{# Columns for a row of cells joined to nbsql_roles. #}
{% macro any_group() -%}
coalesce(array_to_string(list_transform(nbsql__groups, lambda nbsql__g: {{ nbsql.group_part(nbsql.cell_key('nbsql__g')) }}), '|'), '')
{%- endmacro %}
{% macro any_weight() -%}
CASE WHEN nbsql__weights.place IS NULL THEN 1e0 ELSE {{ nbsql.checked_weight(nbsql.cell_number('nbsql__weights'), 'nbsql__weight_name') }} END
{%- endmacro %}

{# A class from its key, in the type of `sample`. #}
{% macro any_label(key, sample) -%}
cast_to_type(CASE WHEN typeof({{ sample }}) = 'TIMESTAMP WITH TIME ZONE' THEN CAST(CAST({{ key }} AS TIMESTAMP) AS VARCHAR) || '+00' ELSE {{ nbsql.plain_text(key) }} END,
        {#- A label's collation is no part of its type: going through BLOB sheds it. #}
        replace_type(replace_type({{ sample }}, NULL::VARCHAR, NULL::BLOB), NULL::BLOB, NULL::VARCHAR))
{%- endmacro %}

{# A discrete feature's key, from its member struct, its cell (t, x) and the cell as a number. #}
{% macro member_value(m, cell, number) -%}
CASE {{ m }}.reads WHEN 'bin' THEN CAST({{ nbsql.bin_among(number, m ~ '.edges', m ~ '.missing') }} AS VARCHAR)
            WHEN 'category' THEN coalesce(nbsql_if({{ m }}.reading IS NULL, {{ nbsql.cell_key(m, cell) }}, nbsql_time_part({{ m }}.reading, {{ number }})),
                CASE WHEN {{ m }}.missing THEN {{ nbsql.missing_key() }} END) END
{%- endmacro %}

{# The number that a feature of nbsql_plan reads, refused if its kind does not allow it. #}
{% macro allowed_number(x) %}{{ nbsql.at_least(x, 'lowest', 'name', 'kind') }}{% endmacro %}

{% macro any_text(reader) -%}
coalesce(nbsql__texts[{{ reader }}.place], CAST({{ nbsql.finite('nbsql__reals[' ~ reader ~ '.place]') }} AS VARCHAR))
{%- endmacro %}

{# nbsql_observations, as nbsql.observations makes it, from `cells` (the columns `keep`, and nbsql.cell_lists) and the
   rows of nbsql_plan that meet `wanted`. A cross join hands each feature the same chunk of rows without copying it. #}
{% macro any_observations(cells, keep, wanted) -%}
{% set settings = 'feature, type, token_pattern, reading, shortest, ngrams, counted_as' -%}
nbsql_documents AS NOT MATERIALIZED (
    SELECT {{ keep }}, feature, m1.type AS type, token_pattern, reading, shortest, ngrams, counted_as,
        {{ nbsql.any_text('m1') }} AS text, nbsql__lists[m1.place] AS list, nbsql__amounts[m1.place] AS amounts
    FROM {{ cells }} CROSS JOIN (FROM nbsql_plan WHERE reads = 'tokens' AND {{ wanted }})
),
{{ nbsql.any_tokens('nbsql_tokens', 'nbsql_documents', keep ~ ', ' ~ settings,
    {'type': 'type', 'token_pattern': 'token_pattern', 'reading': 'reading', 'shortest': 'shortest', 'ngrams': 'ngrams', 'amount': 'counted_as'}) }},
nbsql_picked AS NOT MATERIALIZED (
    SELECT {{ keep }}, part, feature, reads, kind, lowest, name, m1, m2, m3, CASE WHEN part = 'rows' THEN nbsql__lists[m1.place] IS NOT NULL END AS listed
    {%- for i in [1, 2, 3] %}, nbsql__texts[m{{ i }}.place] AS t{{ i }}, nbsql__reals[m{{ i }}.place] AS x{{ i }}{% endfor %}
    FROM {{ cells }} CROSS JOIN (FROM nbsql_plan WHERE part IS NOT NULL AND {{ wanted }})
),
nbsql_valued AS NOT MATERIALIZED (
    SELECT *{% for i in [1, 2, 3] %},
        {{ nbsql.member_value('m' ~ i, 't' ~ i ~ ', x' ~ i, 'number' ~ i) }} AS key{{ i }}{% endfor %}
    FROM (
        SELECT *{% for i in [1, 2, 3] %},
            CASE WHEN m{{ i }}.numeric THEN {{ nbsql.cell_number('m' ~ i, 't' ~ i ~ ', x' ~ i) }} END AS number{{ i }}{% endfor %}
        FROM nbsql_picked
    )
),
nbsql_observations AS NOT MATERIALIZED (
    SELECT {{ keep }}, part, feature,
        CASE WHEN part = 'count' THEN CASE WHEN reads <> 'members' THEN key1
                WHEN m3.place IS NULL THEN {{ nbsql.joint_key(['key1', 'key2']) }}
                ELSE {{ nbsql.joint_key(['key1', 'key2', 'key3']) }} END
            WHEN part = 'class' OR number1 IS NOT NULL OR part = 'rows' AND (listed OR t1 IS NOT NULL OR isfinite(x1)) THEN '' END AS value,
        1e0 AS amount, CASE WHEN part = 'moments' THEN {{ nbsql.allowed_number('number1') }} END AS x
    FROM nbsql_valued
    UNION ALL
    SELECT {{ keep }}, 'count', feature, value, amount, NULL FROM nbsql_tokens
)
{%- endmacro %}
