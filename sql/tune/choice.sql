{# From what a search chose to a model's settings, with which the source is then counted. #}

{# The rows (part, feature, value, n) of nbsql_defined that belong to no feature, and those of the `candidates` (see views.sql). #}
{% macro settings_of(candidates) -%}
WITH nbsql_own AS (
    SELECT s.part, feature, s.value, s.n FROM (
        SELECT feature, unnest([{{ nbsql.own_setting('kind', 'kind') }}] || {{ nbsql.setting_if('column_name IS NOT NULL', 'column', 'column_name') }} || settings) AS s FROM {{ candidates }}
    )
    UNION ALL SELECT part, feature, value, n FROM nbsql_defined WHERE feature = '' AND part <> 'type'
)
FROM nbsql_own
UNION ALL SELECT part, feature, value, n FROM nbsql_defined WHERE part = 'type' AND feature IN (SELECT value FROM nbsql_own WHERE part IN ('label', 'weight_column', 'by', 'column'))
{%- endmacro %}

{# Whether the textbook model uses its prior, as a tuned one then must. #}
{% macro with_prior() -%}
EXISTS (FROM nbsql_defined WHERE part = 'kind' AND value IN ({{ nbsql.prior_kinds() }}))
{%- endmacro %}

{# The settings for nbsql_weights (feature, weight) among nbsql_candidates, and nbsql_extras: more rows of settings, such as biases.
   Members come along with a weight of 0. So does a spare, if the model would have no feature, or none that lets it use its prior. #}
{% macro chosen_settings() -%}
WITH nbsql_picked AS MATERIALIZED (FROM nbsql_candidates JOIN nbsql_weights USING (feature)),
nbsql_unweighed AS (
    SELECT s.value AS feature FROM (SELECT unnest(settings) AS s FROM nbsql_picked) WHERE s.part = 'member'
    UNION ALL
    (SELECT feature FROM nbsql_candidates
    WHERE spare IS NOT NULL AND (SELECT count(*) = 0 OR {{ nbsql.with_prior() }} AND NOT bool_or(kind IN ({{ nbsql.prior_kinds() }})) FROM nbsql_picked)
    ORDER BY column_name IN (SELECT column_name FROM nbsql_picked) DESC, spare, feature LIMIT 1)
),
nbsql_kept AS (
    SELECT feature, column_name, kind, settings || {{ nbsql.setting_if('weight IS DISTINCT FROM 1', 'weight', n='coalesce(weight, 0)') }} AS settings
    FROM nbsql_candidates LEFT JOIN nbsql_weights USING (feature) WHERE weight IS NOT NULL OR feature IN (FROM nbsql_unweighed)
)
FROM ({{ nbsql.settings_of('nbsql_kept') }}) UNION ALL SELECT part, feature, value, nullif(n, 'nan') FROM nbsql_extras AS nbsql_extras(part, feature, value, n)
{%- endmacro %}

{# Rows of settings that record a score and how it was validated, from `verdict` (held, latest, accuracy, log_loss) and nbsql_scheme. #}
{% macro validation_rows(verdict) -%}
SELECT unnest(['validated_accuracy', 'validated_log_loss']) AS part, '' AS feature, concat_ws(', ',
        CASE WHEN latest THEN format('the latest {:,} rows by {}', held, clock)
            WHEN held < searched THEN format('{:,} rows held out', held) ELSE format('{{ nbsql.tune_folds() }}-fold cross-validation on {:,} rows', held) END,
        CASE WHEN NOT latest THEN 'in periods of ' || clock END, 'split by ' || split_by, format('without {:,} {}', nullif(copies, 0), CASE copies WHEN 1 THEN 'copy of a row' ELSE 'copies of rows' END)) AS value,
    unnest([round(accuracy, 4), round(log_loss, 4)]) AS n FROM {{ verdict }}, nbsql_scheme
{%- endmacro %}

{# The most that one row's loss counts when rounds are compared, so that a single outlier does not choose the model. #}
{% macro harshest_loss() %}{{ return(7) }}{% endmacro %}

{# The L2 penalty on a weight is 1 for each so many views of columns, and at least 1. #}
{% macro views_per_ridge() %}{{ return(5) }}{% endmacro %}

{# Standard errors. #}
{% macro clearly() %}{{ return(1.5) }}{% endmacro %}

{# One row for nbsql.validation_rows, from `judged` (fold, share, hit, loss): the rows that a model did not see. The latest fold
   alone speaks for it if that was asked for, or if the score there is clearly worse. #}
{% macro reported(judged) -%}
WITH nbsql_sides AS (
    SELECT fold = 0 AS last, sum(share * loss) / sum(share) AS loss, var_pop(loss) * sum(share * share) / power(sum(share), 2) AS variance FROM {{ judged }} GROUP BY last
)
SELECT count(*) AS held, latest, sum(share * CAST(hit AS INT)) / sum(share) AS accuracy, sum(share * loss) / sum(share) AS log_loss
FROM {{ judged }}, (
    SELECT clock IS NOT NULL AND (forward OR coalesce(excess > {{ nbsql.clearly() }} * error, true)) AS latest
    FROM nbsql_scheme, (SELECT max(loss) FILTER (last) - max(loss) FILTER (NOT last) AS excess, sqrt(sum(variance)) AS error FROM nbsql_sides)
) WHERE fold = 0 OR NOT latest GROUP BY latest
{%- endmacro %}
