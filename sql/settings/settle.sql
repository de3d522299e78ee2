{# Options and column types in, settings out. It reads nbsql_given (see options.sql), nbsql_columns (name, family,
   declared, category, is_field, dimensions) and nbsql_base: the settings of the model given as `settings`, whose features stay. It ends in
   nbsql_problems (message) and nbsql_settled (part, feature, value, n), which means nothing if there is a problem.
   `names` are the options that may be among those given; the steps for the others are left out. If `tuning`, it also
   reads nbsql_mistyped_columns (see sql/read/mistyped.sql). `embedded` says that some column may have dimensions,
   `nested` that some may be a field, and `based` that nbsql_base may have rows. #}

{% macro smoothing_defaults() %}{{ return({'alpha': 1, 'prior_alpha': 0, 'var_smoothing': 1.0e-9}) }}{% endmacro %}

{% macro settle(names, tuning=false, embedded=true, nested=true, based=true) -%}
{% set roles = "('label', 'weight', 'by', 'decay_by')" -%}
{% set label_type -%}
(SELECT max(family) AS label_family, substr(max(declared), 1, 7) IN ('DECIMAL', 'NUMERIC') AS is_decimal FROM nbsql_named WHERE role = 'label') AS nbsql_label_type
{%- endset -%}
nbsql_mode AS (
    SELECT {{ '(SELECT count(*) FROM nbsql_base) > 0' if based else 'false' }} AS reusing, count(CASE WHEN name = 'features' THEN 1 END) > 0 AS listed,
        max(CASE WHEN name = 'ngrams' THEN number END) AS ngrams, max(CASE WHEN name = 'token_pattern' THEN value END) AS token_pattern
    FROM nbsql_given
),
nbsql_named AS (
    {#- A column that the base model knows keeps that spelling and type, so that shards have equal settings. #}
    SELECT g.name AS role, g.place, coalesce(g.key1, g.value) AS name, CASE g.name WHEN 'monotone' THEN 'binned' ELSE lower(g.value) END AS kind, g.value, c.name AS found, c.declared,
        c.called <> c.name AS is_implied,
        coalesce(b.feature, c.name) AS spelling,
        coalesce(b.value, CASE WHEN g.name = 'weight' THEN 'number' WHEN g.name = 'decay_by' AND c.family = 'text' THEN 'time'
            WHEN c.family = 'clock' THEN 'text' ELSE c.family END) AS family
    FROM nbsql_given AS g
    LEFT JOIN (
        SELECT name AS called, name, family, declared FROM nbsql_columns
        {%- if nested %}
        UNION
        {#- To name a struct or an object is to name all its fields. #}
        SELECT {{ nbsql.caseless('o.value') }}, f.name, f.family, f.declared
        FROM nbsql_given AS o
        JOIN (SELECT * FROM nbsql_columns WHERE is_field) AS f ON {{ nbsql.caseless('substr(f.name, 1, length(o.value) + 1)') }} = {{ nbsql.caseless('o.value') }} || '.'
        WHERE o.name IN ('features', 'exclude')
        {%- endif %}
    ) AS c ON {{ nbsql.caseless('c.called') }} = {{ nbsql.caseless('coalesce(g.key1, g.value)') }} AND (c.called = c.name OR g.name IN ('features', 'exclude'))
    LEFT JOIN nbsql_base AS b ON b.part = 'type' AND {{ nbsql.caseless('b.feature') }} = {{ nbsql.caseless('coalesce(c.name, g.key1, g.value)') }}
    WHERE g.name IN ('features', 'exclude', {{ nbsql.reading_options() }}) AND g.place > 0
),
nbsql_chosen AS (
    SELECT c.*, nbsql_kind.reads, c.family IN ('embedding', 'list') AND c.kind = 'gaussian' AS is_embedded FROM (
        SELECT c.name, c.family, c.declared, c.dimensions, m.ngrams, m.token_pattern, coalesce(n.kind, CASE
            WHEN c.category OR c.family IN ('text', 'boolean') THEN 'categorical'
            WHEN c.family IN ('number', 'time', 'clock', 'embedding') THEN 'gaussian' WHEN c.family IN ('list', 'map') THEN 'multinomial' END) AS kind
        FROM {% if tuning %}(
            SELECT name, declared, category, dimensions, coalesce(CASE WHEN NOT {{ nbsql.has_kind('nbsql_columns.name') }} THEN d.value END, family) AS family
            FROM nbsql_columns LEFT JOIN nbsql_mistyped_columns AS d ON d.feature = name
        ){% else %}nbsql_columns{% endif %} AS c CROSS JOIN nbsql_mode AS m
        LEFT JOIN (
            SELECT found, max(CASE WHEN role IN ('kinds', 'monotone') THEN kind END) AS kind,
                min(CASE WHEN role = 'features' THEN 1 WHEN role NOT IN ('kinds', 'monotone', 'split_time') THEN 0 END) = 1 AS wanted
            FROM nbsql_named GROUP BY found
        ) AS n ON n.found = c.name
        {#- pandas writes a frame's row numbers to Parquet under this name. In data sorted by class, they give it away. #}
        WHERE NOT m.reusing AND c.family <> 'object' AND coalesce(n.wanted, NOT m.listed AND substr(c.name, 1, 14) <> '__index_level_')
    ) AS c LEFT JOIN {{ nbsql.kinds_table(false) }} ON nbsql_kind.kind = c.kind
),
nbsql_untyped AS (
    {{ nbsql.next_format("(SELECT * FROM nbsql_base WHERE part = 'format') AS nbsql_base_format") }}
    UNION ALL
    SELECT d.name, '', '', coalesce(g.number, {{ 'b.n, ' if based else '' }}d.n)
    FROM (VALUES {% for name, n in nbsql.smoothing_defaults().items() %}('{{ name }}', {{ nbsql.real(n) }}){{ ', ' if not loop.last else '' }}{% endfor %}) AS d(name, n)
    LEFT JOIN nbsql_given AS g ON g.name = d.name
    {%- if based %}
    LEFT JOIN nbsql_base AS b ON b.part = d.name AND b.feature = ''
    {%- endif %}
    {%- if 'priors' in names %}
    UNION ALL
    SELECT CASE shape WHEN 'map' THEN 'prior' ELSE 'priors' END, '', CASE shape WHEN 'map' THEN {{ nbsql.named_class('key1', 'label_family', 'is_decimal') }} ELSE value END, number
    FROM nbsql_given CROSS JOIN {{ label_type }} WHERE name = 'priors'
    {%- endif %}
    {%- if 'monotone' in names %}
    UNION ALL
    SELECT role, spelling, {{ nbsql.named_class('value', 'label_family', 'is_decimal') }}, NULL
    FROM nbsql_named CROSS JOIN {{ label_type }} WHERE role = 'monotone'
    {%- endif %}
    UNION ALL
    SELECT CASE WHEN role IN ('weight', 'batch') THEN role || '_column' ELSE role END, '', spelling, CASE role WHEN 'by' THEN place END
    FROM nbsql_named WHERE role IN {{ roles }} OR role = 'batch'
    {%- if 'half_life' in names %}
    UNION ALL
    SELECT name, '', '', number FROM nbsql_given WHERE name = 'half_life'
    {%- endif %}
    UNION ALL
    SELECT part, {{ nbsql.dimension_name('name', 'dimension') }}, CASE part WHEN 'kind' THEN kind WHEN 'column' THEN name WHEN 'token_pattern' THEN token_pattern ELSE '' END,
        CASE part WHEN 'ngrams' THEN coalesce(ngrams, 1) WHEN 'dimension' THEN dimension END
    FROM nbsql_chosen
    {{ 'LEFT JOIN ' ~ nbsql.every_dimension() ~ ' ON dimension <= CASE WHEN is_embedded THEN dimensions END' if embedded
        else 'CROSS JOIN (SELECT CAST(NULL AS INT) AS dimension) AS nbsql_dimensions' }}
    CROSS JOIN (VALUES ('kind'), ('column'), ('ngrams'), ('token_pattern'), ('dimension')) AS nbsql_parts(part)
    WHERE CASE part WHEN 'dimension' THEN is_embedded WHEN 'ngrams' THEN reads = 'tokens' WHEN 'token_pattern' THEN reads = 'tokens' AND token_pattern IS NOT NULL ELSE true END
    {%- if based %}
    UNION ALL
    {#- A validated score and the time of the newest row describe the base model's own rows. #}
    SELECT b.part, b.feature, b.value, b.n FROM nbsql_base AS b
    LEFT JOIN nbsql_given AS g ON b.feature = '' AND g.name = CASE b.part WHEN 'prior' THEN 'priors' WHEN 'weight_column' THEN 'weight' ELSE b.part END
    WHERE g.name IS NULL AND b.part NOT IN ('format', 'type', 'batch_column', 'newest', {{ nbsql.score_parts() }})
        AND NOT (b.feature = '' AND b.part IN ({{ nbsql.literals(nbsql.smoothing_defaults()) }}))
    {%- endif %}
),
nbsql_settled AS (
    SELECT part, feature, value, n FROM nbsql_untyped
    UNION ALL
    SELECT DISTINCT 'type', name, family, dimensions FROM (
        SELECT
            name,
            CASE
                WHEN is_embedded THEN 'embedding'
                WHEN family = 'embedding' THEN 'list'
                WHEN family = 'clock' AND reads NOT IN ('number', 'bin') THEN 'text'
                WHEN family = 'text' AND reads IN ('number', 'bin') THEN 'number'
                ELSE family
            END AS family,
            {{ nbsql.as_real('CASE WHEN is_embedded THEN dimensions END') }} AS dimensions
        FROM nbsql_chosen
        UNION ALL SELECT spelling, family, NULL FROM nbsql_named WHERE role IN {{ roles }}
        UNION ALL SELECT feature, value, n FROM nbsql_base WHERE part = 'type'
    ) AS nbsql_typed WHERE name IN (SELECT value FROM nbsql_untyped WHERE part IN ({{ nbsql.column_parts() }}))
),
nbsql_problems AS (
    {{ nbsql.first_fault(nbsql.settling_faults(roles, names, tuning, embedded) ~ ('\n    UNION ALL\n    ' ~ nbsql.tune_faults() if tuning else ''),
        "SELECT 'columns' AS among, name FROM nbsql_columns" ~ (" UNION ALL SELECT 'kinds', kind FROM " ~ nbsql.kinds_table(false) if 'kinds' in names else '')) }}
)
{%- endmacro %}

{% macro several_labels() %} For several labels a row, make a row for each row and tag, with a yes-or-no label, and name the column of tags in by. docs/decisions.md shows how.{% endmacro %}

{% macro split_options() %}'split_by', 'split_time'{% endmacro %}

{# The options that name a column by which rows are counted apart. Such a column is no feature. #}
{% macro key_options() %}'batch', 'fold_column'{% endmacro %}

{% macro settling_faults(roles, names, tuning, embedded) -%}
{% set kinds = nbsql.literals(nbsql.kinds() | selectattr('offered') | map(attribute='name')) -%}
{% set serving = roles[:-1] ~ ', ' ~ nbsql.split_options() ~ ', ' ~ nbsql.key_options() ~ ')' -%}
{% set named = "CASE WHEN role IN " ~ serving ~ " THEN 'as ' ELSE 'in ' END || replace(role, 'fold_column', 'folds')" -%}
{{ nbsql.option_faults('train', names) }}
    UNION ALL
    SELECT 2, 'label and weight must each be the name of one column.', '', '' FROM nbsql_given
    HAVING count(CASE name WHEN 'label' THEN 1 END) = 0 OR count(CASE name WHEN 'weight' THEN 1 END) > 1
    UNION ALL
    SELECT CASE WHEN found IS NULL THEN 3 ELSE 5 END,
        CASE WHEN found IS NULL THEN 'There is no column "' || name || '" (named ' || {{ named }} || ').'
            ELSE 'Column "' || found || '" is ' || declared || ' and cannot serve as ' || role || '.'
                || CASE WHEN role = 'label' AND family = 'list' THEN {{ nbsql.literal(nbsql.several_labels()) }}
                    WHEN family = 'object' THEN ' Name one of its fields, after a dot.' ELSE '' END END,
        CASE WHEN found IS NULL THEN 'columns' ELSE '' END, name
    FROM nbsql_named CROSS JOIN nbsql_mode
    WHERE CASE WHEN found IS NULL THEN role IN {{ serving }} OR NOT reusing
        ELSE role IN {{ serving }} AND family IN ('list', 'embedding', 'map', 'object', 'unusable') OR role IN ('split_time', 'decay_by') AND family = 'boolean' END
    UNION ALL
    SELECT 6, 'Column "' || found || '" is named as both ' || max(role) || ' and ' || replace(min(role), 'features', 'a feature') || '.', '', ''
    FROM nbsql_named WHERE role NOT IN ('exclude', 'kinds', 'monotone', 'split_time', {{ nbsql.key_options() }}) AND NOT is_implied
    GROUP BY found HAVING count(*) > 1 AND count(CASE WHEN role <> 'features' THEN 1 END) > 0
    UNION ALL
    SELECT 7, CASE WHEN count(name) = 0 THEN 'No feature columns are left to train on.'
        ELSE {{ nbsql.as_text('count(name)') }} || '{{ nbsql.too_many_features('') }}' END, '', ''
    FROM nbsql_mode LEFT JOIN nbsql_chosen ON true GROUP BY reusing HAVING NOT reusing AND count(name) NOT BETWEEN 1 AND {{ nbsql.limits().features }}
    UNION ALL
    SELECT 8, 'Column "' || name || '" ' || CASE WHEN NOT coalesce(is_embedded, false) THEN 'is ' || declared || ' and cannot be ' || coalesce(kind, 'a feature') || '. Cast it, or name'
        WHEN dimensions > 0 THEN 'has lists of ' || {{ nbsql.as_text('dimensions') }} || ' numbers, and an embedding may have at most {{ nbsql.limits().dimensions }}. Shorten them, or name'
        ELSE 'is an embedding, but has no list to learn from. Name' END || ' it in exclude.', '', ''
    FROM nbsql_chosen
    WHERE NOT coalesce(CASE WHEN is_embedded THEN dimensions BETWEEN 1 AND {{ nbsql.limits().dimensions }}
        WHEN reads = 'tokens' THEN family IN ('text', 'clock', 'list', 'embedding', 'map')
        ELSE family IN ('text', 'boolean', 'number', 'time', 'clock') END, false)
    {%- if embedded %}
    UNION ALL
    SELECT 8, 'Column "' || feature || '" has the name of a dimension of an embedding. Rename it.', '', ''
    FROM nbsql_untyped WHERE part = 'kind' GROUP BY feature HAVING count(*) > 1
    {%- endif %}
    {%- if 'folds' in names or 'fold_column' in names %}
    UNION ALL
    SELECT 4, 'folds names a column, which leaves nothing for ' || s.name || ' to decide. Drop one of them.', '', ''
    FROM nbsql_given AS s JOIN nbsql_given AS f ON f.name = 'fold_column' AND (s.name IN ({{ nbsql.split_options() }}) OR s.name = 'seed' AND s.number <> 0)
    {%- endif %}
    {%- if 'decay_by' in names or 'half_life' in names %}
    UNION ALL
    SELECT 4, 'decay_by and half_life go together: the first names the column of times, and the second says how fast rows fade.', '', ''
    FROM nbsql_untyped HAVING count(CASE WHEN part IN ('decay_by', 'half_life') THEN 1 END) = 1
    {%- endif %}
    {%- if 'gap' in names or 'period' in names %}
    UNION ALL
    {{ nbsql.backtest_faults() }}
    {%- endif %}
    {%- if not tuning %}{{ nbsql.idle_options(names) }}{% endif %}
    {%- if 'kinds' in names %}
    UNION ALL
    SELECT 4, 'There is no kind "' || kind || '". The kinds are {{ kinds | replace("'", '') }}.', 'kinds', kind
    FROM nbsql_named WHERE role = 'kinds' AND kind NOT IN ({{ kinds }})
    UNION ALL
    {#- The label may be called categorical: that tells a file's reader to keep it as text. #}
    SELECT 9, CASE WHEN m.reusing THEN {{ nbsql.contradiction("'no ' || n.kind || ' feature \"' || n.name || '\"'") }}
        ELSE 'kinds names "' || n.name || '", which is not a feature.' END, '', ''
    FROM nbsql_named AS n CROSS JOIN nbsql_mode AS m
    LEFT JOIN (
        SELECT name, kind FROM nbsql_chosen
        UNION ALL SELECT spelling, 'categorical' FROM nbsql_named WHERE role IN {{ roles }}
        UNION ALL SELECT c.value, k.value FROM nbsql_base AS c JOIN nbsql_base AS k ON k.part = 'kind' AND k.feature = c.feature WHERE c.part = 'column'
    ) AS f ON f.name = n.spelling AND f.kind = n.kind
    WHERE n.role = 'kinds' AND n.kind IS NOT NULL AND f.name IS NULL
    {%- endif %}
    {%- if 'settings' in names %}
    UNION ALL
    {#- Options that shape the features may be repeated beside settings, but not contradict it. #}
    SELECT 10, {{ nbsql.contradiction("CASE WHEN n.role IS NULL THEN 'other features' ELSE '\"' || b.value || '\" as a feature' END") }}, '', ''
    FROM nbsql_base AS b CROSS JOIN nbsql_mode AS m LEFT JOIN nbsql_named AS n ON n.spelling = b.value AND n.role NOT IN ('kinds', 'batch', 'decay_by', {{ nbsql.split_options() }})
    WHERE b.part = 'column' AND coalesce(n.role <> 'features', m.listed)
    UNION ALL
    SELECT 11, {{ nbsql.contradiction("'another ' || g.name") }}, '', ''
    FROM nbsql_given AS g JOIN nbsql_base AS b ON b.part IN ('ngrams', 'token_pattern') WHERE g.name IN ('ngrams', 'token_pattern')
    GROUP BY g.name HAVING count(CASE WHEN b.part = g.name AND coalesce(b.n = g.number, b.value = g.value) THEN 1 END) = 0
    UNION ALL
    {#- Ties leave a feature fewer bins than were asked for, so it is the finest feature that must have that many. #}
    SELECT 11, {{ nbsql.contradiction(nbsql.as_text('max(edges) + 1') ~ " || ' bins in its finest feature, whatever bins says'") }}, '', ''
    FROM (
        SELECT count(CASE part WHEN 'edge' THEN 1 END) AS edges FROM nbsql_base
        GROUP BY feature HAVING {{ nbsql.setting('kind', 'value') }} IN ({{ nbsql.literals(nbsql.kinds_that_read(['bin'])) }})
    ) AS nbsql_binned
    HAVING max(edges) + 1 <> {{ nbsql.given_number('bins') }}
    UNION ALL
    {#- Tuning may have dropped a column that was listed, so only a textbook model must have them all. #}
    SELECT 11, {{ nbsql.contradiction("'no feature \"' || name || '\"'") }}, '', ''
    FROM nbsql_named CROSS JOIN nbsql_mode
    WHERE reusing AND role = 'features' AND name NOT IN (SELECT name FROM nbsql_named WHERE is_implied) AND coalesce(spelling, '') NOT IN (SELECT value FROM nbsql_base WHERE part = 'column')
        AND coalesce(found, '') NOT IN (SELECT coalesce(found, name) FROM nbsql_named WHERE role = 'exclude')
        AND (SELECT count(*) FROM nbsql_base WHERE part IN ('weight', {{ nbsql.tuned_parts() }})) = 0
    {%- endif %}
{%- endmacro %}

{# More faults, for the options among `names` that no feature of the model would use. #}
{% macro idle_options(names) -%}
{% set binned, worded = nbsql.kinds_that_read(['bin']), nbsql.kinds_that_read(['tokens']) -%}
{% set needs = {'bins': binned, 'ngrams': worded, 'token_pattern': worded} -%}
{% for name, kinds in needs.items() if name in names %}
    UNION ALL
    SELECT 12, '{{ name }} would have no effect, since no feature is of a kind that uses it. Give a column the kind {{ 'binned' if name == 'bins' else 'multinomial' }}, or drop {{ name }}.', '', ''
    FROM nbsql_given
    WHERE name = '{{ name }}' AND coalesce(number, 0) <> 1 AND {{ nbsql.lacks_kinds(nbsql.literals(kinds)) }}
{%- endfor %}
{%- if 'priors' in names %}
    UNION ALL
    SELECT 12, {{ nbsql.no_use_for_priors() }}, '', '' FROM nbsql_given WHERE name = 'priors' AND {{ nbsql.lacks_kinds(nbsql.prior_kinds()) }}
    UNION ALL
    SELECT 12, {{ nbsql.base_is_overridden() }}, '', '' FROM nbsql_given
    WHERE name = 'priors' AND (SELECT count(*) FROM nbsql_base WHERE part = 'override' AND feature = '') > 0
{%- endif %}
{%- endmacro %}

{% macro lacks_kinds(kinds) -%}
(SELECT count(*) FROM (SELECT kind FROM nbsql_chosen UNION ALL SELECT value FROM nbsql_base WHERE part = 'kind') AS nbsql_used WHERE kind IN ({{ kinds }})) = 0
{%- endmacro %}

{% macro contradiction(what) %}'The model given as settings has ' || {{ what }} || '. Drop that option, or train without settings.'{% endmacro %}

{# The outline of the model to be counted, for a source whose columns are known. `base` is a model table, or none.
   Unless `outlined`, it gives only the settings, with any problem and warnings. `dimensions` is from nbsql.found_dimensions. #}
{% macro settle_query(source, options, base, outlined=true, tuning=false, mistyped_columns=[], dimensions={}) -%}
WITH {{ nbsql.given(options) }},
nbsql_columns AS (
    SELECT * FROM (VALUES{% for column in nbsql.columns_to_settle(source, options, base) %}
        ({{ nbsql.literal(column.name) }}, '{{ column.family }}', {{ nbsql.literal(column.declared) }}, {{ column.name in source.categories }},
            {{ column.name | lower not in source.columns }}, {{ dimensions.get(column.name, 0) }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
    ) AS nbsql_values(name, family, declared, category, is_field, dimensions)
),
nbsql_base AS ({{ nbsql.stored_settings(base) if base else nbsql.no_settings() }}),
{% if tuning %}nbsql_mistyped_columns AS ({{ 'SELECT * FROM ' ~ nbsql.settings_table(mistyped_columns) if mistyped_columns else nbsql.no_settings() }}),
{% endif -%}
{{ nbsql.settle(options | list + ['label'], tuning, dimensions | length > 0, source.fields | length > 0, base is not none) }}
{%- set more %}SELECT 'problem', '', message, NULL FROM nbsql_problems
    {%- if options.get('token_pattern') %}
    UNION ALL {{ nbsql.ascii_warnings() }}{% endif %}{% endset -%}
{% if outlined %},
{{ nbsql.readings('nbsql_settled') }}
{{ nbsql.outline(more) }}
{%- else %}
SELECT * FROM nbsql_settled UNION ALL {{ more }}{% endif %}
{%- endmacro %}

{% macro too_many_features(count) %}{{ count }} features are more than the limit of {{ nbsql.limits().features }}. Choose some with features or exclude.{% endmacro %}

{# A query that listed tens of thousands of columns would itself take gigabytes. So a source that is plainly too wide is refused here,
   and of one whose features are chosen, only the first columns and those that an option names are listed. #}
{% macro columns_to_settle(source, options, base) %}
    {% set by_name = nbsql.columns_and_fields(source) %}
    {% set columns, most, named = by_name.values() | list, nbsql.limits().features, {} %}
    {% if columns | length <= most %}{{ return(columns) }}{% endif %}
    {% for column in nbsql.with_fields(source, nbsql.named_by(source, nbsql.named_columns_of(options).values() | sum(start=[]))) %}
        {% do named.update({column.name | lower: true}) %}
    {% endfor %}
    {% set others = by_name | reject('in', named) | list %}
    {% if base or options.get('features') is not none %}
        {{ return(columns[:most] + (by_name.items() | list)[most:] | selectattr(0, 'in', named) | map('last') | list) }}
    {% endif %}
    {% if others | length > most %}{{ nbsql.refuse(nbsql.too_many_features(others | length)) }}{% endif %}
    {{ return(columns) }}
{% endmacro %}

{% macro no_settings() -%}
SELECT {% for name in ['part', 'feature', 'value'] %}{{ nbsql.as_text('NULL') }} AS {{ name }}, {% endfor %}{{ nbsql.as_real('NULL') }} AS n WHERE false
{%- endmacro %}

{# A row of an outline for each class in token_pattern that sees only ASCII. #}
{% macro ascii_warnings() -%}
SELECT 'warning', '', {{ nbsql.literal('In token_pattern, \\w, \\d and \\s know only ASCII, so accented letters and other scripts are dropped or split. '
        ~ 'To cover them on every engine, write ') }} || spelling || ' for ' || class || '. If ASCII is meant, spell it out, as in [a-z0-9].', NULL
    FROM nbsql_given JOIN (VALUES{% for letter, spelling in {'w': '\\p{L}\\p{M}\\p{N}_', 'd': '\\p{Nd}', 's': '\\p{Z}\\t\\n\\r'}.items() %}
        ({{ nbsql.literals(['\\' ~ letter, '[' ~ spelling ~ ']']) }}), ({{ nbsql.literals(['\\' ~ letter | upper, '[^' ~ spelling ~ ']']) }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
    ) AS nbsql_ascii(class, spelling) ON name = 'token_pattern' AND position(class IN replace(value, {{ nbsql.literal('\\\\') }}, '')) > 0
{%- endmacro %}
