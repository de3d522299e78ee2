{# Matches a model's features to a source's columns, at run time. #}

{# nbsql_readers: a row for each column that the model names, which says where it is and how to read it. `needs` is a list
   of the parts whose columns must exist. If `clashing`, those in nbsql_outputs must not. Follows nbsql.readings and
   nbsql.runtime_columns. #}
{% macro runtime_readers(model, needs, clashing=false) -%}
{% set name = "' || c.name || '" -%}
{% set faults %}SELECT 1 AS place, '{{ nbsql.no_column("' || value || '", "' || CASE part WHEN 'label' THEN 'the label' ELSE 'the model needs it' END || '") }}' AS message,
        'columns' AS among, value AS name
    FROM nbsql_needed WHERE lower(value) NOT IN (SELECT lower(name) FROM nbsql_columns)
    UNION ALL
    SELECT 1, '{{ nbsql.no_column("' || name || '", "' || role || '") }}', 'columns', name
    FROM nbsql_mentioned WHERE lower(name) NOT IN (SELECT lower(name) FROM nbsql_columns)
    UNION ALL
    SELECT 2, CASE WHEN NOT CASE t.value{% for wanted, families in nbsql.readable_as().items() %} WHEN '{{ wanted }}' THEN c.family IN ({{ nbsql.literals(families) }}){% endfor %} END
        THEN '{{ nbsql.wrong_type(name, "' || c.declared || '", "' || t.value || '") }}'
        WHEN c.family IN ('list', 'map') AND f.reads IS DISTINCT FROM 'tokens' THEN '{{ nbsql.not_single(name) }}' END AS mismatch, '', ''
    FROM nbsql_needed AS s
    JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = s.value
    JOIN nbsql_columns AS c ON lower(c.name) = lower(s.value)
    LEFT JOIN nbsql_readings AS f ON f.feature = s.feature
    WHERE mismatch IS NOT NULL
    {%- if clashing %}
    UNION ALL
    SELECT 3, '{{ nbsql.clash(name) }}', '', '' FROM nbsql_columns AS c WHERE lower(c.name) IN (FROM nbsql_outputs)
    {%- endif %}
    UNION ALL
    SELECT 4, '{{ nbsql.reserved(name) }}', '', '' FROM nbsql_columns AS c WHERE starts_with(lower(c.name), 'nbsql__')
    UNION ALL
    {{ nbsql.respelt_codes(model, 'label' in needs) }}
    UNION ALL
    SELECT 6, message, '', '' FROM ({{ nbsql.misread_columns('(FROM nbsql_settings WHERE feature IN (SELECT value FROM nbsql_needed))', 'true', 'false') }})
    UNION ALL
    SELECT 0, message, '', '' FROM ({{ nbsql.misread_layout('SELECT value FROM nbsql_needed') }})
    {%- if 'label' in needs %}
    UNION ALL
    {{ nbsql.counted_totals() }}
    {%- endif %}
{%- endset -%}
{{ nbsql.boolean_words(model) }},
nbsql_needed AS (SELECT * FROM nbsql_settings WHERE part IN ({{ nbsql.literals(needs + ['by', 'column']) }})),
{{ nbsql.raising('nbsql_matching', nbsql.first_fault(faults, "SELECT 'columns' AS among, name FROM nbsql_columns")) }},
nbsql_readers AS (
    SELECT t.feature AS column_name, c.name, c.place, c.declared, c.tag, c.type, c.family IN ('number', 'boolean', 'time') AS "numeric", t.value AS wanted,
        coalesce(w.yes, 'true') AS yes, coalesce(w.no, 'false') AS no, NOT EXISTS (FROM nbsql_settings WHERE {{ nbsql.rounds_keys() }}) AS keeps_digits
    FROM nbsql_settings AS t
    JOIN nbsql_columns AS c ON lower(c.name) = lower(t.feature)
    LEFT JOIN (SELECT column_name, max(word) FILTER (part = 'true') AS yes, max(word) FILTER (part = 'false') AS no FROM nbsql_words GROUP BY ALL) AS w
        ON w.column_name = t.feature
    WHERE t.part = 'type' AND (FROM nbsql_matching)
)
{%- endmacro %}

{# Says where in the lists of nbsql.runtime_cells each reading will be found. Follows nbsql.runtime_readers.
     nbsql_pickers  a row for each feature that meets `wanted`, each member of an interaction, and each part in `roles`.
                    Its key is at key_at among the texts, and its number at x_at among the reals.
     nbsql_grids    a row for each grid that meets `wanted`, with its key_at and its questions
     nbsql_roles    one row, with all that a row needs to come by its numbers
     nbsql_plan     a row for each kind of observation
   A document shows the number 0 if it is there at all, for the features that meet `attended`. #}
{% macro runtime_plan(wanted, roles, attended='absences') -%}
{% set columns = 'feature, 0 AS n, column_name, kind, reads, reading, missing, lowest, low, high, zone' -%}
nbsql_pickers AS MATERIALIZED (
    SELECT *, CASE WHEN derived THEN -count(*) FILTER (derived) OVER (ORDER BY reads = 'bin', feature, role, n) ELSE place END AS key_at,
        CASE WHEN converted THEN -count(*) FILTER (converted) OVER (ORDER BY reads = 'bin', feature, role, n) ELSE place END AS x_at
    FROM (
        SELECT *, reads = 'bin' OR reads = 'category' AND (role = 'member' OR missing OR reading IS NOT NULL
                OR NOT (wanted = 'text' AND NOT "numeric" OR wanted IN ('text', 'number') AND type = 'integer')) AS derived,
            CASE WHEN reads IN ('tokens', 'weight') THEN attended WHEN low IS NOT NULL THEN true WHEN wanted = 'time' THEN type NOT IN ('time', 'instant') OR lowest IS NOT NULL
                ELSE (reads <> 'category' OR reading IS NOT NULL) AND NOT "numeric" OR lowest IS NOT NULL END AS converted
        FROM (
            SELECT 'feature' AS role, {{ columns }}, {{ attended }} AS attended FROM nbsql_readings WHERE {{ wanted }} OR is_member AND reads = 'bin'
            UNION ALL SELECT 'member', {{ columns }}, false FROM nbsql_readings WHERE is_member AND reads = 'category'
            UNION ALL SELECT part, '', n, value, '', CASE part WHEN 'weight_column' THEN 'weight' ELSE 'category' END, NULL, false, NULL, NULL, NULL, NULL, false
            FROM nbsql_settings WHERE part IN ({{ nbsql.literals(roles + ['by']) }})
        ) JOIN nbsql_readers USING (column_name)
    )
),
nbsql_roles AS MATERIALIZED (
    SELECT coalesce(string_agg(tag) FILTER (CASE WHEN type IN ('list', 'map') THEN attended WHEN NOT "numeric" OR reads = 'tokens' THEN true
            ELSE reads = 'category' AND type IN ('integer', 'number') END), '') AS nbsql__spelt, bool_or(type IN ('list', 'map')) AS nbsql__listed,
        list({'place': place, 'type': type, 'numeric': "numeric", 'wanted': wanted, 'document': reads = 'tokens', 'lowest': lowest, 'low': low, 'high': high,
            'name': name, 'kind': kind} ORDER BY x_at)
            FILTER (converted) AS nbsql__converted,
        {%- if roles %}
        first({'place': place, 'numeric': "numeric", 'key_at': key_at}) FILTER (role = 'label') AS nbsql__labels,
        first({'place': place, 'name': name}) FILTER (role = 'weight_column') AS nbsql__weights,
        {%- endif %}
        list(key_at ORDER BY n) FILTER (role = 'by') AS nbsql__by
    FROM nbsql_pickers HAVING (FROM nbsql_matching)
),
nbsql_grids AS MATERIALIZED (
    SELECT q.feature, (SELECT min(key_at) FROM nbsql_pickers) - row_number() OVER (ORDER BY q.feature) AS key_at,
        list({'key_at': p.key_at, 'bin': CASE r.reads WHEN 'bin' THEN TRY_CAST(level AS INT) END, 'key': {{ nbsql.escaped('level') }}, 'bit': 1 << CAST(q.n - 1 AS INT)}) AS questions
    FROM {{ nbsql.questions() }}
    JOIN nbsql_pickers AS p ON p.feature = r.feature AND (p.role = 'member' OR p.reads = 'bin')
    WHERE q.feature IN (SELECT feature FROM nbsql_readings WHERE {{ wanted }}) GROUP BY q.feature
),
{% set plan %}
    SELECT f.* EXCLUDE (amount), f.amount AS counted_as, p.place, p.type, p.numeric, p.x_at, coalesce(g.key_at, m.at[1], p.key_at) AS key_at,
        m.at[2] AS second_at, m.at[3] AS third_at,
        CASE WHEN f.reads = 'number' THEN 'moments' WHEN f.reads <> 'tokens' THEN 'count' WHEN p.attended THEN 'rows' END AS part
    FROM (FROM nbsql_readings WHERE {{ wanted }}) AS f
    LEFT JOIN nbsql_pickers AS p ON p.role = 'feature' AND p.feature = f.feature
    LEFT JOIN (
        SELECT s.feature, list(p.key_at ORDER BY s.n) AS "at" FROM nbsql_settings AS s
        JOIN nbsql_pickers AS p ON p.feature = s.value AND (p.role = 'member' OR p.reads = 'bin') WHERE s.part = 'member' GROUP BY s.feature
    ) AS m ON m.feature = f.feature AND f.kind = 'interaction'
    LEFT JOIN nbsql_grids AS g ON g.feature = f.feature
    UNION ALL BY NAME
    SELECT '' AS feature, 'class' AS part, 'prior' AS reads, 0 AS i
{% endset -%}
nbsql_plan AS MATERIALIZED ({{ nbsql.few(plan) }})
{%- endmacro %}

{# Rows of (feature, n): each feature's own edges and, if `folded`, all those of the lookup that it heads. #}
{% macro runtime_edges(folded=false) %}SELECT feature, n FROM nbsql_settings WHERE part = 'edge'{{ ' UNION FROM nbsql_cuts' if folded else '' }}{% endmacro %}
