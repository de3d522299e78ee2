{# Matches a model's features to a source's columns. Follows nbsql.readings and nbsql.runtime_columns. #}

{# nbsql_readers and nbsql_plan. If `labelled`, they read the label and the weight too, and the label must be there. #}
{% macro runtime_reader(model, wanted, labelled=false, clashing=false, marks_presence='absences') -%}
{{ nbsql.runtime_readers(model, ['label'] if labelled else [], clashing) }},
{{ nbsql.runtime_plan(wanted, ['label', 'weight_column'] if labelled else [], marks_presence) }}
{%- endmacro %}

{# nbsql_readers has a row for each column that the model names, which says where it is and how to read it.
   nbsql_matching raises any fault. `needs` lists the parts of the model whose columns must exist, beside its features
   and groups. If `clashing`, the columns in nbsql_outputs must not exist. #}
{% macro runtime_readers(model, needs, clashing=false) -%}
{% set faults -%}
WITH nbsql_needed AS (
    SELECT s.part, s.feature, s.value AS column_name, t.value AS wanted, c.name, c.declared, c.type, c.family
    FROM nbsql_settings AS s
    JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.value
    LEFT JOIN nbsql_found_columns AS c ON c.caseless = {{ nbsql.caseless('s.value') }}
    WHERE s.part IN ({{ nbsql.literals(needs + ['by', 'column']) }})
)
{{ nbsql.first_fault(nbsql.matching_faults(model, 'label' in needs, clashing), "SELECT 'columns' AS among, name FROM nbsql_columns") }}
{%- endset -%}
{{ nbsql.boolean_words(model) }},
nbsql_found_columns AS MATERIALIZED ({{ nbsql.columns_with_learnt_fields() }}),
{{ nbsql.raising('nbsql_matching', faults) }},
nbsql_readers AS (
    SELECT
        t.feature AS column_name, t.value AS wanted, CAST(t.n AS INT) AS dimensions, c.name, c.place, c.declared, c.tag, c.type, c.is_field, c.pointers,
        c.family IN ('number', 'boolean', 'time') AS "numeric",
        coalesce(w.yes, 'true') AS yes,
        coalesce(w.no, 'false') AS no,
        c.declared <> 'DOUBLE' AND NOT EXISTS (FROM nbsql_settings WHERE {{ nbsql.rounds_keys() }}) AS keeps_digits
    FROM nbsql_settings AS t
    JOIN nbsql_found_columns AS c ON c.caseless = {{ nbsql.caseless('t.feature') }}
    LEFT JOIN (
        SELECT column_name, max(word) FILTER (part = 'true') AS yes, max(word) FILTER (part = 'false') AS no
        FROM nbsql_words
        GROUP BY ALL
    ) AS w ON w.column_name = t.feature
    WHERE t.part = 'type' AND (FROM nbsql_matching)
)
{%- endmacro %}

{# For nbsql.first_fault. The messages are those of sql/read/columns.sql. #}
{% macro matching_faults(model, labelled, clashing) -%}
{% set name = "' || name || '" -%}
SELECT 1 AS place, '{{ nbsql.no_column(name, "' || role || '") }}' AS message, 'columns' AS among, name
FROM (
    SELECT CASE part WHEN 'label' THEN 'the label' ELSE 'the model needs it' END AS role, column_name AS name
    FROM nbsql_needed
    WHERE declared IS NULL
    UNION ALL
    SELECT role, name FROM nbsql_mentioned
)
WHERE {{ nbsql.caseless('name') }} NOT IN (SELECT caseless FROM nbsql_columns)
UNION ALL
SELECT 2, CASE
    WHEN NOT CASE wanted{% for wanted, families in nbsql.readable_as().items() %} WHEN '{{ wanted }}' THEN n.family IN ({{ nbsql.literals(families) }}){% endfor %} END
        THEN '{{ nbsql.wrong_type(name, "' || declared || '", "' || wanted || '") }}'
    WHEN n.type IN ('list', 'map') AND reads IS DISTINCT FROM 'tokens' AND dimension IS NULL THEN '{{ nbsql.not_single(name) }}'
END AS fault, '', ''
FROM nbsql_needed AS n
LEFT JOIN nbsql_readings USING (feature)
WHERE fault IS NOT NULL
UNION ALL
SELECT 3, CASE
    WHEN place > min(place) OVER (PARTITION BY caseless) THEN '{{ nbsql.named_twice(name) }}'
    WHEN starts_with(caseless, 'nbsql__') THEN '{{ nbsql.reserved(name) }}'
    {%- if clashing %}
    WHEN caseless IN (FROM nbsql_outputs) THEN '{{ nbsql.clash(name) }}'
    {%- endif %}
END AS fault, '', ''
FROM nbsql_columns
QUALIFY fault IS NOT NULL
{{ nbsql.optional('text_file', "UNION ALL SELECT place, message, '', '' FROM (" ~ nbsql.text_file_faults(model, labelled) ~ ')') }}
{%- endmacro %}

{# nbsql_plan has a row for the class, and for each feature that is `wanted`. Beside the columns of nbsql_readings, it
   says where the feature is found in the lists of rows.sql:
     key_at, second_at, third_at  the place of its key among the texts, or those of an interaction's members
     x_at                         the place of its number among the reals
     part                         the part of a model that it is counted in; tokens are counted apart
   `roles` lists the parts of the model that are read too, such as the label. For a feature of tokens that meets
   `marks_presence`, a row shows the number 0 if it has a document at all. #}
{% macro runtime_plan(wanted, roles, marks_presence='absences') -%}
{% set plan %}
    SELECT
        f.* EXCLUDE (amount), f.amount AS counted_as, p.place, p.type, p.numeric, p.x_at,
        coalesce(g.key_at, m.keys_at[1], p.key_at) AS key_at,
        m.keys_at[2] AS second_at,
        m.keys_at[3] AS third_at,
        CASE
            WHEN f.reads = 'number' THEN 'moments'
            WHEN f.reads <> 'tokens' THEN 'count'
            WHEN p.marks_presence THEN 'rows'
        END AS part
    FROM (FROM nbsql_readings WHERE {{ wanted }}) AS f
    LEFT JOIN nbsql_positions AS p ON p.role = 'feature' AND p.feature = f.feature
    LEFT JOIN (
        SELECT s.feature, list(p.key_at ORDER BY s.n) AS keys_at
        FROM nbsql_settings AS s
        JOIN nbsql_positions AS p ON p.feature = s.value AND p.serves_members
        WHERE s.part = 'member'
        GROUP BY s.feature
    ) AS m ON m.feature = f.feature AND f.kind = 'interaction'
    LEFT JOIN nbsql_grids AS g ON g.feature = f.feature
    UNION ALL BY NAME
    SELECT '' AS feature, 'class' AS part, 'prior' AS reads, 0 AS i
{% endset -%}
nbsql_positions AS MATERIALIZED ({{ nbsql.positions(wanted, roles, marks_presence) }}),
nbsql_number_recipe AS MATERIALIZED ({{ nbsql.number_recipe(roles) }}),
nbsql_grids AS MATERIALIZED (
    SELECT
        q.feature,
        (SELECT min(key_at) FROM nbsql_positions) - row_number() OVER (ORDER BY q.feature) AS key_at,
        list({
            'key_at': p.key_at,
            'key': {{ nbsql.escaped('level') }},
            'bin': CASE r.reads WHEN 'bin' THEN TRY_CAST(level AS INT) END,
            'bit': 1 << CAST(q.n - 1 AS INT)
        }) AS questions
    FROM {{ nbsql.questions() }}
    JOIN nbsql_positions AS p ON p.feature = r.feature AND p.serves_members
    WHERE q.feature IN (SELECT feature FROM nbsql_readings WHERE {{ wanted }})
    GROUP BY q.feature
),
nbsql_plan AS MATERIALIZED ({{ nbsql.few(plan) }})
{%- endmacro %}

{# A row for each thing that is read from a column: a feature, a member of another, or one of the `roles`. Most are just
   the column's cell. Any other key or number is worked out and added to the end of its list, so its place is
   negative. Before the numbers that are worked out come those of the embeddings, the last column's first. #}
{% macro positions(wanted, roles, marks_presence) -%}
{% set columns = 'feature, 0 AS n, column_name, kind, reads, reading, missing, lowest, low, high, zone, dimension' -%}
{% set order = "ORDER BY reads = 'bin', feature, role, n" -%}
WITH nbsql_uses AS (
    SELECT 'feature' AS role, {{ columns }}, {{ marks_presence }} AS marks_presence
    FROM nbsql_readings
    WHERE {{ wanted }} OR is_member AND reads = 'bin'
    UNION ALL
    SELECT 'member', {{ columns }}, false
    FROM nbsql_readings
    WHERE is_member AND reads = 'category'
    UNION ALL BY NAME
    SELECT
        part AS role,
        feature, n,
        value AS column_name,
        CASE part WHEN 'weight_column' THEN 'weight' WHEN 'decay_by' THEN 'number' ELSE 'category' END AS reads,
        false AS missing,
        false AS marks_presence
    FROM nbsql_settings
    WHERE part IN ({{ nbsql.literals(roles + ['by']) }})
)
SELECT
    *,
    role = 'member' OR reads = 'bin' AS serves_members,
    wanted = 'text' AND NOT "numeric" OR wanted IN ('text', 'number') AND type = 'integer' AS text_is_key,
    serves_members OR reads = 'category' AND (missing OR reading IS NOT NULL OR NOT text_is_key) AS derives_key,
    CASE
        WHEN reads IN ('tokens', 'weight') THEN marks_presence
        WHEN dimension IS NOT NULL THEN false
        WHEN low IS NOT NULL OR lowest IS NOT NULL THEN true
        WHEN wanted IN ('time', 'clock') THEN type NOT IN ('time', 'instant')
        ELSE (reads <> 'category' OR reading IS NOT NULL) AND NOT "numeric"
    END AS derives_number,
    CASE WHEN derives_key THEN -count(*) FILTER (derives_key) OVER ({{ order }}) ELSE place END AS key_at,
    CASE
        WHEN derives_number THEN -count(*) FILTER (derives_number) OVER ({{ order }})
        WHEN dimension IS NOT NULL THEN dimension - 1 - embedded_numbers - count(*) FILTER (derives_number) OVER ()
        ELSE place
    END AS x_at
FROM nbsql_uses
JOIN (
    SELECT *, CAST(sum(dimensions) OVER (ORDER BY place) AS BIGINT) AS embedded_numbers FROM nbsql_readers
) USING (column_name)
{%- endmacro %}

{# Rows of (feature, n): each feature's own edges and, if `folded`, all those of the lookup that it owns. #}
{% macro runtime_edges(folded=false) -%}
SELECT feature, n FROM nbsql_settings WHERE part = 'edge'{{ ' UNION FROM nbsql_cuts' if folded else '' }}
{%- endmacro %}
