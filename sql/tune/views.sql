{# The views of each column that a search may choose from. Text has its own, in texts.sql.

   A candidate is a row of (feature, column_name, kind, settings), where `settings` is a list of (part, value, n). #}

{% macro own_setting(part, value="''", n='NULL') %}{'part': '{{ part }}', 'value': CAST({{ value }} AS VARCHAR), 'n': CAST({{ n }} AS DOUBLE)}{% endmacro %}
{% macro setting_if(condition, part, value="''", n='NULL') %}CASE WHEN {{ condition }} THEN [{{ nbsql.own_setting(part, value, n) }}] ELSE [] END{% endmacro %}

{# A number with so many digits, so that the noise in float sums seldom reaches the settings. #}
{% macro significant(x, digits) %}CAST(printf('%.{{ digits }}g', CAST({{ x }} AS DOUBLE)) AS DOUBLE){% endmacro %}

{# Smoothing is worth one row, or that `share` of one, whatever the scale of the weights. #}
{% macro row_smoothing(share='1') -%}
(SELECT {{ nbsql.setting_if('typical <> 1 AND NOT ' ~ nbsql.is_given('alpha'), 'alpha', n='typical') }} FROM (SELECT {{ nbsql.significant(share ~ ' * avg(weight)', 2) }} AS typical FROM nbsql_sample))
{%- endmacro %}

{# The name `wanted`, with enough primes to tell it from the columns' names, and from its like in this SELECT. #}
{% macro unique_name(wanted, order) -%}
{{ wanted }} || repeat(chr(39), CAST(row_number() OVER (PARTITION BY {{ wanted }} ORDER BY {{ order }}) - 1 + coalesce((
        SELECT max(length(t.feature) - length({{ wanted }})) + 1 FROM nbsql_defined AS t WHERE t.part = 'type' AND rtrim(t.feature, chr(39)) = {{ wanted }}), 0) AS INT))
{%- endmacro %}

{# The candidates. It reads nbsql_verdicts, nbsql_sample, nbsql_scheme, nbsql_zones (name, zone) and what nbsql.studied does. Each has flags for what it may be:
     single        scored alone
     coarse, fine  a member of an interaction, which draws on one of the two sets
     asked         a member of a grid
     textbook      part of the textbook model that a tuned one must beat
     spare         if not NULL, its rank as the feature of weight 0 in a model that would have none (see choice.sql)
   A dated column has only its cycles, if they came round again, and a few wide bins, of which later rows will fall in the last. #}
{% macro views() -%}
{% set missing = nbsql.setting_if('gappy', 'missing', n=1) -%}
WITH nbsql_useful AS MATERIALIZED (
    SELECT *, {{ missing }} || {{ nbsql.row_smoothing() }} AS usual FROM nbsql_verdicts, (SELECT lean FROM nbsql_budget), (SELECT trends FROM nbsql_scheme) WHERE dropped IS NULL
),
{{ nbsql.candidate_bins() }},
nbsql_proposals AS (
    SELECT name, kind, '' AS note, coalesce(settings, []) AS settings, NULL AS levels, CASE WHEN dropped IS NULL AND NOT lone AND NOT dated THEN 'textbook' END AS role
    FROM nbsql_verdicts LEFT JOIN (
        SELECT feature AS name, list({'part': part, 'value': value, 'n': n} ORDER BY part, n) AS settings FROM nbsql_defined WHERE part NOT IN ('type', 'kind', 'column') GROUP BY ALL
    ) USING (name)
    UNION ALL
    {#- A pattern that matches nothing, so that a model does not hold every ID. #}
    SELECT name, 'multinomial', 'unused', [{{ nbsql.own_setting('token_pattern', "'a^'") }}], NULL, 'unused' FROM nbsql_verdicts WHERE family = 'text' AND (lone OR prose)
    UNION ALL
    SELECT name, 'categorical', CASE WHEN gappy AND kind = 'categorical' THEN 'or missing' ELSE 'category' END, usual, different + CAST(gappy AS INT), 'category' FROM nbsql_useful
    {#- A whole number that repeats may be a code, such as a postcode. #}
    WHERE CASE WHEN kind = 'categorical' THEN NOT lone ELSE NOT fixed AND NOT dated AND NOT lean AND whole AND different > {{ nbsql.few_values() }} AND different <= present / 10 END
    UNION ALL
    SELECT name, 'categorical', part, [{{ nbsql.own_setting('reading', 'part') }}] || {{ nbsql.setting_if('zone IS NOT NULL', 'zone', 'zone') }} || any_value(usual),
        count(DISTINCT {{ nbsql.runtime_time_part('part', 'x', 'zone') }}) + CAST(any_value(gappy) AS INT), 'category'
    FROM nbsql_useful JOIN (VALUES ('month', 540), ('weekday', 13), ('hour', 1.5)) AS nbsql_cycles(part, days) ON span > days * 86400
    LEFT JOIN nbsql_zones USING (name) JOIN (SELECT feature AS name, x FROM nbsql_cells) USING (name)
    WHERE family = 'time' AND NOT fixed AND NOT lean GROUP BY name, part, zone
    UNION ALL
    SELECT name, 'binned', CASE WHEN edges IS NULL THEN 'missing or not' ELSE (len(edges) + 1) || ' bins' END,
        list_concat(list_transform(edges, lambda nbsql__x: {{ nbsql.own_setting('edge', n='nbsql__x') }}), usual), coalesce(len(edges), 0) + 1 + CAST(gappy AS INT), role
    FROM nbsql_binnable CROSS JOIN nbsql_bin_sizes LEFT JOIN nbsql_cut USING (number, bins)
    WHERE NOT dated OR role = 'single' AND trends AND usual_bins = 4
    UNION ALL
    {#- A curve would run away with an outlier, so the number is clipped. #}
    SELECT name, kind, note, {{ nbsql.setting_if('NOT as_given', 'var_smoothing', n='share') }} || CASE WHEN fixed THEN [] ELSE [{{ nbsql.own_setting('edge', n='x') }} FOR x IN ends] END, 2, 'single'
    FROM (SELECT *, kind <> 'gaussian' OR {{ nbsql.is_given('var_smoothing') }} AS as_given FROM nbsql_useful WHERE reads = 'number' AND NOT dated AND different >= 3 - CAST(fixed AS INT))
    JOIN (
        SELECT feature AS name, quantile_disc(x, [0.005, 0.995]) AS usually, CASE WHEN usually[1] < usually[2] THEN usually ELSE [min(x), max(x)] END AS ends FROM nbsql_cells GROUP BY feature
    ) USING (name)
    JOIN (VALUES ('bell curve', 1e-2), ('wide bell curve', 1e0)) AS nbsql_curves(note, share) ON NOT lean OR share < 1
),
nbsql_alike AS (
    SELECT name, kind, settings, min(note) AS note, bool_or(role IN ('single', 'category') AND levels > 1) IS TRUE AS single, bool_or(role = 'textbook') IS TRUE AS textbook
    {%- for set in ['coarse', 'fine', 'asked'] %},
        bool_or(role IN ('{{ set }}', 'category') AND levels BETWEEN 2 AND {{ nbsql.few_values() }} AND NOT lean) IS TRUE AS {{ set }}
    {%- endfor %}
    FROM nbsql_proposals, (SELECT lean FROM nbsql_budget) GROUP BY name, kind, settings
)
SELECT CASE note WHEN '' THEN name ELSE {{ nbsql.unique_name("name || ' (' || note || ')'", 'settings') }} END AS feature, name AS column_name, a.kind, settings,
    single, coarse, fine, asked, textbook,
    CASE WHEN note = CASE WHEN family = 'text' AND (lone OR prose) THEN 'unused' ELSE '' END
        THEN 2e6 * CAST(dropped IS NOT DISTINCT FROM 'ID' AS INT) + 1e6 * CAST(lone AS INT) + different END AS spare
FROM nbsql_alike AS a JOIN nbsql_verdicts USING (name)
QUALIFY single OR coarse OR fine OR note = '' OR spare IS NOT NULL
{%- endmacro %}

{# nbsql_binnable, its columns numbered; nbsql_bin_sizes (bins, usual_bins, role); and nbsql_cut (number, bins, edges). A few thousand rows place
   edges well. A dominant value such as zero counts as one bin's worth of rows, so that the spare bins go to the other values. #}
{% macro candidate_bins() -%}
{% set most = nbsql.limits().bins + 1 -%}
nbsql_binnable AS MATERIALIZED (SELECT *, row_number() OVER () AS number FROM nbsql_useful WHERE kind = 'binned' OR reads = 'number' AND NOT fixed),
nbsql_bin_sizes AS MATERIALIZED (
    SELECT DISTINCT CAST(coalesce({{ nbsql.given_number('bins') }}, bins) AS INT) AS bins, nbsql_sizes.bins AS usual_bins, role
    FROM (VALUES (4, 'single'), (16, 'single'), (64, 'single'), (4, 'coarse'), (12, 'fine'), (16, 'asked')) AS nbsql_sizes(bins, role), (SELECT lean FROM nbsql_budget)
    WHERE CASE WHEN lean THEN bins = 16 ELSE bins < 64 OR (SELECT count(*) FROM nbsql_sample) > 2000 END
),
nbsql_capped AS (
    SELECT number * {{ most }} + bins AS feature, x, CASE WHEN count(*) OVER own <= bins THEN 1
        ELSE least(n, ceil(sum(CASE WHEN dominant THEN 0 ELSE n END) OVER own / (bins - sum(CAST(dominant AS INT)) OVER own))) END AS n
    FROM (
        SELECT *, n > sum(n) OVER (PARTITION BY number, bins) / bins AS dominant
        FROM (
            SELECT number, x, count(*) AS n FROM nbsql_cells JOIN nbsql_binnable ON name = feature
            WHERE x IS NOT NULL AND row % (SELECT greatest(1, count(*) // greatest(2000, 400000 // (SELECT greatest(count(*), 1) FROM nbsql_binnable))) FROM nbsql_sample) = 0 GROUP BY ALL
        ), (SELECT DISTINCT bins FROM nbsql_bin_sizes)
    )
    WINDOW own AS (PARTITION BY number, bins)
),
{{ nbsql.quantile_edges('nbsql_capped', 'feature % ' ~ most) }},
nbsql_cut AS (SELECT feature // {{ most }} AS number, feature % {{ most }} AS bins, list_sort(list(DISTINCT edge)) AS edges FROM nbsql_edges GROUP BY feature)
{%- endmacro %}
