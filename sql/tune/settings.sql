{# A candidate's settings, and those of the model that the search chose. #}

{# One item of a candidate's list `settings`. #}
{% macro own_setting(part, value="''", n='NULL') -%}
{'part': '{{ part }}', 'value': CAST({{ value }} AS VARCHAR), 'n': CAST({{ n }} AS DOUBLE)}
{%- endmacro %}

{# A list of that one item, or of none. #}
{% macro setting_if(condition, part, value="''", n='NULL') -%}
CASE WHEN {{ condition }} THEN [{{ nbsql.own_setting(part, value, n) }}] ELSE [] END
{%- endmacro %}

{% macro edge_settings(edges) -%}
list_transform({{ edges }}, lambda nbsql__x: {{ nbsql.own_setting('edge', n='nbsql__x') }})
{%- endmacro %}

{# The number that a candidate's settings hold under `part`, or NULL. #}
{% macro setting_number(part) %}list_filter(settings, lambda nbsql__s: nbsql__s.part = '{{ part }}')[1].n{% endmacro %}

{# A number with so many digits, so that the noise in sums of floats seldom reaches the settings. #}
{% macro significant(x, digits) %}CAST(printf('%.{{ digits }}g', CAST({{ x }} AS DOUBLE)) AS DOUBLE){% endmacro %}

{# Settings that make the smoothing worth one row, or that `share` of one, whatever the scale of the weights. #}
{% macro row_smoothing(sample, share='1') -%}
(
    SELECT {{ nbsql.setting_if('alpha <> 1 AND NOT ' ~ nbsql.is_given('alpha'), 'alpha', n='alpha') }}
    FROM (SELECT {{ nbsql.significant(share ~ ' * max(usual_weight)', 2) }} AS alpha FROM {{ sample }})
)
{%- endmacro %}

{# The name `wanted`, with enough primes to tell it from the columns' names, and from its namesakes in this SELECT,
   which must have nbsql.column_names among its relations. Rows that differ in `dimension` are no namesakes. #}
{% macro unique_name(wanted, order, dimension=none) -%}
{{ wanted }} || repeat(chr(39), CAST(row_number() OVER (PARTITION BY {{ [wanted, dimension] | select | join(', ') }} ORDER BY {{ order }}) - 1 + coalesce(list_max([
        length(nbsql__n) - length({{ wanted }}) + 1
        FOR nbsql__n IN column_names IF rtrim(nbsql__n, chr(39)) = {{ wanted }}
    ]), 0) AS INT))
{%- endmacro %}

{# Only a name that ends like a view's, or that has an ampersand or a grid's number, can clash. #}
{% macro column_names(textbook) -%}
(
    SELECT list(feature) AS column_names
    FROM {{ textbook }}
    WHERE part = 'type' AND regexp_matches(feature, '[)&]|^grid ')
)
{%- endmacro %}

{# Rows (part, feature, value, n) for a model of `features` (feature, column_name, kind, settings), with the `textbook`
   model's settings that belong to no feature. #}
{% macro settings_of(features, textbook) -%}
WITH nbsql_listed_settings AS (
    SELECT
        feature,
        unnest(
            [{{ nbsql.own_setting('kind', 'kind') }}]
                || {{ nbsql.setting_if('column_name IS NOT NULL', 'column', 'column_name') }}
                || settings
        ) AS setting
    FROM {{ features }}
),
nbsql_own_settings AS MATERIALIZED (
    SELECT setting.part, feature, setting.value, setting.n FROM nbsql_listed_settings
    UNION ALL
    SELECT part, feature, value, n FROM {{ textbook }} WHERE feature = '' AND part <> 'type'
)
FROM nbsql_own_settings
UNION ALL
SELECT part, feature, value, n
FROM {{ textbook }}
WHERE part = 'type'
    AND feature IN (SELECT value FROM nbsql_own_settings WHERE part IN ({{ nbsql.column_parts() }}))
{%- endmacro %}

{# Whether the textbook model uses its prior, as a tuned one then must. A model of complement features alone does
   not. #}
{% macro uses_prior(textbook) -%}
EXISTS (FROM {{ textbook }} WHERE part = 'kind' AND value IN ({{ nbsql.prior_kinds() }}))
{%- endmacro %}

{# (feature, column_name, kind, settings, weight) for the features that `weights` (candidate, weight) stand for. The
   members of interactions and grids come along, with a weight of 0 if they have none. `flat` is from nbsql.flat_columns. #}
{% macro chosen_features(weights, candidates, grown, loadings, numbers, flat, textbook) -%}
WITH nbsql_chosen_joints AS MATERIALIZED (
    SELECT
        kind, members, settings,
        sum(weight) AS weight,
        row_number() OVER (PARTITION BY kind ORDER BY min(candidate)) AS number
    FROM {{ grown }}
    JOIN {{ weights }} USING (candidate)
    GROUP BY kind, members, settings
),
nbsql_chosen_members AS MATERIALIZED (
    SELECT j.kind, number, place, candidate, feature
    FROM (
        SELECT kind, number, unnest(members) AS candidate, generate_subscripts(members, 1) AS place
        FROM nbsql_chosen_joints
    ) AS j
    JOIN {{ candidates }} USING (candidate)
),
nbsql_member_settings AS (
    SELECT
        kind,
        number,
        CASE
            WHEN kind = 'grid' THEN 'grid ' || number
            ELSE string_agg(feature, ' & ' ORDER BY place)
        END AS wanted_name,
        list({{ nbsql.own_setting('member', 'feature', 'place') }} ORDER BY place) AS member_settings
    FROM nbsql_chosen_members
    GROUP BY kind, number
)
SELECT
    {{ nbsql.dimension_name('feature', 'place') }} AS feature,
    column_name, kind,
    [s FOR s IN settings IF s.part <> 'dimension'] || {{ nbsql.setting_if('place IS NOT NULL', 'dimension', n='place') }} AS settings,
    coalesce(weight, 0) AS weight
FROM ({{ nbsql.by_dimension(candidates) }})
LEFT JOIN {{ weights }} USING (candidate)
WHERE column_name IS NOT NULL AND (weight IS NOT NULL OR candidate IN (SELECT candidate FROM nbsql_chosen_members))
UNION ALL
SELECT {{ nbsql.unique_name('wanted_name', 'number') }}, NULL, kind, member_settings || settings, weight
FROM nbsql_chosen_joints
JOIN nbsql_member_settings USING (kind, number)
CROSS JOIN {{ nbsql.column_names(textbook) }}
UNION ALL
SELECT {{ nbsql.dimension_name(nbsql.unique_name('wanted_name', 'column_name', 'place'), 'place') }}, column_name, 'projection', settings, 1
FROM ({{ nbsql.projection_settings(weights, candidates, loadings, numbers) }}), {{ nbsql.column_names(textbook) }}
UNION ALL
{{ nbsql.flat_features(flat) }}
{%- endmacro %}

{# A feature of weight 0, for a model that would otherwise have no feature, or none that lets it use its prior. It reads
   a column that the model needs anyway, or else the one that is cheapest to count. A pattern that matches nothing keeps
   IDs out of it. #}
{% macro spare_feature(features, columns, candidates, textbook) -%}
SELECT
    CASE WHEN is_unread THEN {{ nbsql.unique_name("column_name || ' (unused)'", 'column_name') }} ELSE feature END,
    column_name,
    CASE WHEN is_unread THEN 'multinomial' ELSE c.kind END,
    CASE WHEN is_unread THEN [{{ nbsql.own_setting('token_pattern', "'a^'") }}] ELSE settings END,
    0
FROM (SELECT *, family = 'text' AND (is_unique OR is_prose) AS is_unread FROM {{ columns }})
JOIN {{ candidates }} AS c USING (column_name)
CROSS JOIN {{ nbsql.column_names(textbook) }}
WHERE feature = column_name AND parent IS NULL AND (
    SELECT count(*) = 0 OR {{ nbsql.uses_prior(textbook) }} AND NOT bool_or(kind IN ({{ nbsql.prior_kinds() }}))
    FROM {{ features }}
)
ORDER BY
    column_name IN (SELECT column_name FROM {{ features }}) IS NOT TRUE,
    dropped IS NOT DISTINCT FROM 'ID',
    is_unique,
    different,
    feature
LIMIT 1
{%- endmacro %}

{# The tuned model's settings (part, feature, value, n). `notes` are more rows of settings. #}
{% macro tuned_settings(features, weights, classes, notes, columns, candidates, textbook) -%}
WITH nbsql_needed_features AS (
    SELECT
        * REPLACE (settings || {{ nbsql.setting_if('weight <> 1', 'weight', n=nbsql.significant('weight', 3)) }} AS settings)
    FROM (FROM {{ features }} UNION ALL ({{ nbsql.spare_feature(features, columns, candidates, textbook) }}))
)
FROM ({{ nbsql.settings_of('nbsql_needed_features', textbook) }})
UNION ALL
SELECT 'bias', '', class_key, round(weight, 3) + 0
FROM {{ weights }}
JOIN {{ classes }} ON candidate = -k
UNION ALL
{{ nbsql.landmarks(features, candidates) }}
UNION ALL
FROM {{ notes }}
{%- endmacro %}

{# (kind, n): how many features of each kind have a weight. Those of tokens go together, and a projection's count as
   one, as do an embedding's. #}
{% macro chosen_kinds(features) -%}
SELECT
    CASE WHEN reads = 'tokens' THEN reads ELSE kind END AS name,
    CASE WHEN name = 'projection' THEN 1 ELSE count(*) END AS n
FROM {{ features }}
JOIN {{ nbsql.kinds_table() }} USING (kind)
WHERE weight > 0 AND coalesce({{ nbsql.setting_number('dimension') }}, 1) = 1
GROUP BY name
ORDER BY name
{%- endmacro %}
