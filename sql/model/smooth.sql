{# From a model table to nbsql_terms, its log-probabilities. Every setting is read from the table, so this one query
   serves any model; `spec` only leaves out the branches that a known model does not need.

   The terms are as sparse as the counts. For one class:
     class    the prior
     count    what a known value scores if this class never saw it
     lift     what it scores on top of that if the class did; `factor` multiplies the two together
     moments  a Gaussian: log_p, mean and curve
     rows     what a Bernoulli document scores for being present #}

{# ln(product of `over` / product of `under`), where each factor [n, cells] stands for n + alpha * cells.
   With alpha = 0 a factor may vanish. It then goes as alpha * cells: log_p keeps ln(cells), and zeros counts the
   power of alpha. In the limit, only the classes with the fewest zeros have any probability. #}
{% macro log_fraction(over, under) -%}
{% set logs, zeros = [], [] -%}
{% for sign, factors in [['+', over], ['-', under]] %}{% for n, cells in factors -%}
    {% set smoothed = ('' if n == '0' else n ~ ' + ') ~ 'alpha' ~ ('' if cells == '1' else ' * ' ~ cells) -%}
    {% do logs.append(sign ~ ' ln(coalesce(nullif(' ~ smoothed ~ ', 0), ' ~ cells ~ '))') -%}
    {% do zeros.append(sign ~ ' CASE WHEN ' ~ smoothed ~ ' = 0 THEN 1 ELSE 0 END') -%}
{% endfor %}{% endfor -%}
{{ (logs | join(' '))[2:] }} AS log_p,
        {{ (zeros | join(' '))[2:] }} AS zeros
{%- endmacro %}

{% macro probability(log_p, zeros) %}CASE WHEN {{ zeros }} > 0 THEN 0 ELSE {{ nbsql.exponential(log_p) }} END{% endmacro %}

{# whole - part, where fractional weights may leave a crumb in place of zero. #}
{% macro remainder(whole, part) %}CASE WHEN {{ whole }} - {{ part }} > 1e-12 * {{ whole }} THEN {{ whole }} - {{ part }} ELSE 0 END{% endmacro %}

{% macro label_family(model) -%}
(SELECT max(t.value) AS family FROM {{ model }} AS t JOIN {{ model }} AS l ON l.value = t.feature WHERE l.part = 'label' AND t.part = 'type')
{%- endmacro %}

{# nbsql_labels: the classes, numbered by k in the label type's own order. Text is compared byte by byte, whatever the
   database's collation; an enum's order is kept in `mean`. #}
{% macro labels(model) -%}
nbsql_labels AS (
    SELECT CAST(row_number() OVER (ORDER BY place NULLS LAST, CASE WHEN family = 'text' THEN {{ nbsql.bytewise('class_key') }} END, class_label) AS INT) AS k,
        class_key, class_label
    FROM (SELECT class_label, min(value) AS class_key, min(mean) AS place FROM {{ model }} WHERE part = 'class' GROUP BY class_label) AS nbsql_seen
    CROSS JOIN {{ nbsql.label_family(model) }} AS nbsql_label_type
)
{%- endmacro %}

{# nbsql_settings, nbsql_options (one row) and nbsql_features (a row each). #}
{% macro read_model(model) -%}
nbsql_settings AS (
    SELECT DISTINCT part, feature, value, n FROM {{ model }} WHERE part NOT IN ({{ nbsql.literals(nbsql.count_parts()) }})
),
nbsql_options AS (
    SELECT {% for name in nbsql.smoothing_defaults() %}max(CASE WHEN part = '{{ name }}' AND feature = '' THEN n END) AS {{ name }},
        {% endfor %}count(CASE WHEN part = 'priors' THEN 1 END) > 0 AS uniform,
        count(CASE WHEN part = 'kind' AND value <> 'complement' THEN 1 END) = 0 AS only_complement
    FROM nbsql_settings
),
nbsql_features AS (
    SELECT f.feature, f.kind, f.column_name, f.token_pattern, f.reading, f.amount, f.member1, f.member2, f.member3,
        {% for name in nbsql.feature_numbers() %}f.{{ name }}, {% endfor %}coalesce(f.alpha, o.alpha) AS alpha,
        coalesce(f.var_smoothing, o.var_smoothing) AS var_smoothing, f.weight <> 0 AS scored, t.value AS family
    FROM (
        SELECT feature,
        {%- for name in nbsql.feature_texts() %}
            max(CASE WHEN part = '{{ name }}' THEN value END) AS {{ 'column_name' if name == 'column' else name }},
        {%- endfor %}
        {%- for name, default in nbsql.feature_numbers().items() %}
            coalesce(max(CASE WHEN part = '{{ name }}' THEN n END), {{ default }}) AS {{ name }},
        {%- endfor %}
        {%- for i in [1, 2, 3] %}
            max(CASE WHEN part = 'member' AND n = {{ i }} THEN value END) AS member{{ i }},
        {%- endfor %}
            max(CASE WHEN part = 'alpha' THEN n END) AS alpha, max(CASE WHEN part = 'var_smoothing' THEN n END) AS var_smoothing
        FROM nbsql_settings WHERE part <> 'type' GROUP BY feature
    ) AS f
    LEFT JOIN nbsql_settings AS t ON t.part = 'type' AND t.feature = f.column_name
    CROSS JOIN nbsql_options AS o
    WHERE f.kind IS NOT NULL
)
{%- endmacro %}

{# The counts, added up and numbered by class: nbsql_counts, nbsql_classes, nbsql_cells and nbsql_totals. #}
{% macro read_counts(model) -%}
{{ nbsql.read_model(model) }},
{{ nbsql.labels(model) }},
nbsql_numbered AS (
    SELECT m.part, m.group_key, m.feature, m.value, l.k, m.n, m.mean, m.m2
    FROM {{ model }} AS m JOIN nbsql_labels AS l ON l.class_label = m.class_label
),
nbsql_counts AS (
    {{ nbsql.added('nbsql_numbered', 'k') }}
),
nbsql_classes AS (
    SELECT c.group_key, c.k, l.class_key, sum(c.n) AS n
    FROM nbsql_counts AS c JOIN nbsql_labels AS l ON l.k = c.k
    WHERE c.part = 'class' GROUP BY c.group_key, c.k, l.class_key
),
nbsql_cells AS {{ nbsql.stored(false) }}(
    SELECT c.group_key, c.feature, c.value, c.k, c.n, f.kind, f.alpha
    FROM nbsql_counts AS c JOIN nbsql_features AS f ON f.feature = c.feature
    WHERE c.part = 'count'
),
nbsql_totals AS (
    SELECT v.group_key, v.feature, c.k, f.kind, f.alpha, v.vocabulary, v.total,
        coalesce(t.class_total, 0) AS class_total, coalesce(t.documents, 0) AS documents
    FROM (
        SELECT group_key, feature, {{ nbsql.as_real('count(DISTINCT value)') }} AS vocabulary, sum(n) AS total
        FROM nbsql_counts WHERE part = 'count' GROUP BY group_key, feature
    ) AS v
    JOIN nbsql_features AS f ON f.feature = v.feature
    JOIN nbsql_classes AS c ON c.group_key = v.group_key
    LEFT JOIN (
        SELECT group_key, feature, k,
            sum(CASE WHEN part = 'count' THEN n END) AS class_total, sum(CASE WHEN part = 'rows' THEN n END) AS documents
        FROM nbsql_counts GROUP BY group_key, feature, k
    ) AS t ON t.group_key = v.group_key AND t.feature = v.feature AND t.k = c.k
)
{%- endmacro %}

{% macro smooth(model, spec=none, name='nbsql_terms') -%}
{% set kinds, focused = [spec.kinds, spec.focused] if spec else [nbsql.kinds() | list + ['interaction'], true] -%}
{% set branches = [nbsql.categorical_terms()] -%}
{% if 'bernoulli' in kinds %}{% do branches.append(nbsql.bernoulli_terms()) %}{% endif -%}
{% if 'complement' in kinds %}{% do branches.append(nbsql.complement_terms()) %}{% endif -%}
{% if 'interaction' in kinds %}{% do branches.append(nbsql.interaction_terms()) %}{% endif -%}
{{ nbsql.read_counts(model) }},
nbsql_priors AS (
    SELECT group_key, k, class_key, share / nullif(sum(share) OVER (PARTITION BY group_key), 0) AS prior
    FROM (
        SELECT c.group_key, c.k, c.class_key, CASE WHEN o.uniform THEN 1 ELSE coalesce(given.n, c.n + o.prior_alpha) END AS share
        FROM nbsql_classes AS c
        LEFT JOIN nbsql_settings AS given ON given.part = 'prior' AND given.value = c.class_key
        CROSS JOIN nbsql_options AS o
    ) AS nbsql_shares
),
{% if 'gaussian' in kinds %}{{ nbsql.gaussian_shapes() }},
{% endif -%}
nbsql_textbook AS (
    SELECT *, {{ nbsql.as_real('0') }} AS mean, {{ nbsql.as_real('0') }} AS curve FROM (
    {{ branches | join('\n    UNION ALL\n    ') }}
    ) AS nbsql_discrete
    {%- if 'gaussian' in kinds %}
    UNION ALL
    {{ nbsql.gaussian_terms() }}
    {%- endif %}
),
{% if focused %}{{ nbsql.focus_factors() }},
{% endif -%}
{{ name }} AS (
    {#- A prior of zero outranks any number of vanishing counts. #}
    SELECT p.group_key, {{ nbsql.as_text("'class'") }} AS part, {{ nbsql.as_text("''") }} AS feature, {{ nbsql.as_text("''") }} AS value, p.k,
        CASE WHEN p.prior > 0 AND NOT o.only_complement THEN ln(p.prior) ELSE 0 END + coalesce(b.n, 0) AS log_p,
        {{ nbsql.as_real('CASE WHEN p.prior = 0 AND NOT o.only_complement THEN 1e12 ELSE 0 END') }} AS zeros,
        {{ nbsql.as_real('0') }} AS mean, {{ nbsql.as_real('0') }} AS curve, {{ nbsql.as_real('1') }} AS factor
    FROM nbsql_priors AS p
    LEFT JOIN nbsql_settings AS b ON b.part = 'bias' AND b.value = p.class_key
    CROSS JOIN nbsql_options AS o
    UNION ALL
    SELECT t.group_key, t.part, t.feature, t.value, t.k, f.weight * t.log_p, f.weight * t.zeros, t.mean, f.weight * t.curve, {{ 'coalesce(g.factor, 1)' if focused else '1' }}
    FROM nbsql_textbook AS t
    JOIN nbsql_features AS f ON f.feature = t.feature AND f.scored
    {%- if focused %}
    LEFT JOIN nbsql_factors AS g ON g.group_key = t.group_key AND g.feature = t.feature AND g.value = t.value AND t.part = 'lift'
    {%- endif %}
)
{%- endmacro %}
