{# The scorecard: a model made ready to score. It says what each thing that a row may show adds to each class, with
   smoothing, weights, biases, constraints and overrides applied. docs/model.md describes its columns.

   Every setting is read from the table, so one query serves any model. An `outline` only leaves out the steps that a
   known model does not need. With `folded` false each feature keeps a lookup to itself, as an explanation needs.
   `readings` asks for nbsql_readings too, and `totalled` says that nbsql_totals is given. `stage` and `earlier` are for nbsql.chained. #}
{% macro scorecard_steps(model, outline=none, folded=true, name='nbsql_scorecard', readings=false, totalled=false, stage=none, earlier='') -%}
{{ nbsql.chained(nbsql.class_steps(model, readings or nbsql.folds(outline, folded) or nbsql.may_have(outline, 'override'))
    + nbsql.point_steps(model, outline, folded, name, totalled, staged=stage), stage, earlier) }}
{%- endmacro %}

{% macro folds(outline, folded) %}{{ return(folded and (not outline or outline.features | selectattr('shares_lookup') | list)) }}{% endmacro %}

{# For nbsql.chained: the first of those steps, which read only the settings and the classes. #}
{% macro class_steps(model, readings) %}
    {{ return([
        ['nbsql_settings', 'nbsql_options', 'nbsql_features', 'nbsql_readings', 'nbsql_cuts', nbsql.readings(model)] if readings else [nbsql.features(model)],
        ['nbsql_labels', nbsql.labels(model)],
        ['nbsql_priors', nbsql.priors(model)],
    ]) }}
{% endmacro %}

{# The rest of them. `wanted` is for nbsql.counts. #}
{% macro point_steps(model, outline=none, folded=true, name='nbsql_scorecard', totalled=false, staged=false, wanted=none) %}
    {% set folds, overrides, pools = nbsql.folds(outline, folded), nbsql.may_have(outline, 'override'), nbsql.may_have(outline, 'band') %}
    {% set unfolded = 'nbsql_views' if folds else name %}
    {% set corrected = 'nbsql_corrected' if pools else unfolded %}
    {% set counted = 'nbsql_counted_points' if overrides else corrected %}
    {{ return(nbsql.counted_steps(model, outline, counted, totalled, wanted)
        + (nbsql.override_steps(counted, corrected, nested=not staged) if overrides else [])
        + [[unfolded, pools and nbsql.unpooled(corrected, unfolded)], [name, folds and nbsql.fold(unfolded, name)]]) }}
{% endmacro %}

{# Whether a model has settings of this part, or is not known. #}
{% macro may_have(outline, part) %}{{ return(not outline or part in outline.settings | map(attribute='part')) }}{% endmacro %}

{# For nbsql.chained: the steps that end in the relation `name`, which has the points that the counts give each feature. They
   follow nbsql.class_steps. #}
{% macro counted_steps(model, outline, name, totalled=false, wanted=none) %}
    {% set kinds = nbsql.kinds_of(outline) %}
    {% set numbers, counted = kinds | selectattr('reads', 'eq', 'number') | list, kinds | rejectattr('reads', 'eq', 'number') | list %}
    {% set has_zero_probabilities, focused = not outline or outline.has_zero_probabilities, not outline or outline.features | selectattr('focus') | list %}
    {% set with_prior = (kinds | selectattr('prior') | list | length > 0) if outline else
        '(SELECT count(*) FROM nbsql_features WHERE kind IN (' ~ nbsql.prior_kinds() ~ ')) > 0' %}
    {% set is_monotone, pools, adjusts = nbsql.may_have(outline, 'monotone'), nbsql.may_have(outline, 'band'), nbsql.may_have(outline, 'adjustment') %}
    {% set cells = 'nbsql_pooled_model' if pools else model %}
    {% set points %}{{ name }} AS (
    SELECT group_key, 'class' AS part, '' AS lookup, '' AS feature, {{ nbsql.as_text('NULL') }} AS value, k,
        {{ nbsql.prior_points(nbsql.choose(with_prior, 'prior', '1'), nbsql.choose(with_prior, 'bias + prior_bias', 'bias'), has_zero_probabilities) }}, {{ nbsql.real(1) }} AS factor
        {%- for column in ['centre', 'slope', 'curve'] %}, {{ nbsql.real(0) }} AS {{ column }}{% endfor %}
    FROM nbsql_priors
    {%- if counted %}
    UNION ALL
    {{ nbsql.counted_points(counted, has_zero_probabilities, focused, pools, adjusts, is_monotone) }}
    {%- endif %}
    {%- if numbers %}
    UNION ALL
    SELECT group_key, 'moments', feature, feature, NULL, k, weight * points, 0, 1, centre, weight * slope, weight * curve FROM nbsql_curves WHERE weight <> 0
    {%- endif %}
){% endset %}
    {{ return([
        ['nbsql_pooled_model', 'nbsql_pools', pools and nbsql.pooled_model(model)],
        ['nbsql_adjustments', adjusts and nbsql.adjustments()],
        ['nbsql_counts', counted and 'nbsql_counts AS (\n    ' ~ nbsql.counts(cells, wanted) ~ ('\n    UNION ALL\n    ' ~ nbsql.unmet_bands(cells) if adjusts else '') ~ '\n)'],
        ['nbsql_totals', counted and not totalled and nbsql.totals(cells, counted)],
        ['nbsql_terms'] + (['nbsql_factors'] if focused else []) + [counted and nbsql.terms(counted, focused)],
        ['nbsql_curves', numbers and nbsql.class_moments(model) ~ ',\n' ~ nbsql.curves(numbers)],
        [name, points],
    ]) }}
{% endmacro %}

{% macro kinds_of(outline) %}
    {{ return(nbsql.kinds() | selectattr('name', 'in', outline.features | map(attribute='kind') | unique | list) | list if outline else nbsql.kinds()) }}
{% endmacro %}

{# nbsql_priors (group_key, k, n, prior, bias, prior_bias): a row for each class that a group has. In cross-validation, a group may have biases
   of its own.

   Recalibration scales the biases and adds a shift. It scales the counted prior too, by adding `prior_bias`, so that any priors that
   are given still move the result at full strength. #}
{% macro priors(model) -%}
{% set in_group = 'OVER (PARTITION BY group_key)' -%}
nbsql_priors AS (
    SELECT group_key, k, n, share / nullif(sum(share) {{ in_group }}, 0) AS prior,
        scale * bias + shift AS bias, (scale - 1) * (ln(counted) - ln(sum(counted) {{ in_group }})) AS prior_bias
    FROM (
        SELECT m.group_key, l.k, sum(m.n) AS n, sum(m.n) + max(prior_alpha) AS counted, coalesce(max(uniform), max(s.prior), sum(m.n) + max(prior_alpha)) AS share,
            coalesce(max(b.n), 0) AS bias, max(scale) AS scale, coalesce(max(s.shift), 0) AS shift
        FROM {{ model }} AS m JOIN nbsql_labels AS l ON l.class_label = m.class_label CROSS JOIN nbsql_options
        LEFT JOIN (
            SELECT value, {{ nbsql.setting('prior') }} AS prior, {{ nbsql.setting('shift') }} AS shift FROM nbsql_settings WHERE part IN ('prior', 'shift') GROUP BY value
        ) AS s ON s.value = l.class_key
        LEFT JOIN nbsql_settings AS b ON b.part = 'bias' AND b.value = l.class_key AND b.feature IN ('', m.group_key)
        WHERE m.part = 'class' GROUP BY m.group_key, l.k
    ) AS nbsql_classes
)
{%- endmacro %}

{# The scorecard's rows for the features that count values. A document starts from the absence of every token. The flags
   say whether the model may have pools, adjustments and monotone features. #}
{% macro counted_points(kinds, has_zero_probabilities, focused, pools=false, adjusts=false, is_monotone=false) -%}
{% set adjustment = ' + coalesce(adjustment, 0)' if adjusts else '' -%}
{% set is_silent = pools and 'NOT has_points AND value = ' ~ nbsql.other_key() -%}
SELECT group_key, 'count' AS part, feature AS lookup, feature, value, k, weight * {{ nbsql.finite_part('points', has_zero_probabilities) }}{{ adjustment }} AS points,
        {{ 'weight * ' ~ nbsql.zeros('points') if has_zero_probabilities else 0 }} AS zeros, {{ nbsql.choose(is_silent, '0', 'coalesce(factor, 1)' if focused else '1') }} AS factor, 0, 0, 0
    FROM nbsql_terms
    {%- if focused %}
    LEFT JOIN nbsql_factors USING (group_key, feature, value)
    {%- endif %}
    {%- if adjusts %}
    LEFT JOIN nbsql_adjustments USING (feature, value, k)
    {%- endif %}
    {%- if pools %}
    LEFT JOIN nbsql_pools USING (group_key, feature)
    {%- endif %}
    WHERE weight <> 0
    {%- if is_monotone %}
        AND (coalesce(value, '-1') = '-1' OR feature NOT IN (SELECT feature FROM nbsql_settings WHERE part = 'monotone'))
    UNION ALL
    SELECT group_key, 'count', feature, feature, value, k, weight * points, 0, 1, 0, 0, 0
    FROM ({{ nbsql.monotone_points('nbsql_terms', nbsql.monotone_bins()) }}) AS nbsql_in_order
    JOIN nbsql_features USING (feature)
    WHERE weight <> 0
    {%- endif %}
    {%- if kinds | selectattr('absences') | list %}
    UNION ALL
    SELECT group_key, 'rows', feature, feature, NULL, k, sum(weight * times * {{ nbsql.finite_part('absence', has_zero_probabilities) }}),
        {{ 'sum(weight * times * ' ~ nbsql.zeros('absence') ~ ')' if has_zero_probabilities else 0 }}, 1, 0, 0, 0
    FROM nbsql_terms WHERE weight <> 0 AND absence IS NOT NULL GROUP BY group_key, feature, k
    {%- endif %}
{%- endmacro %}

{# What the number x adds to `points`. The other arguments are SQL, or none for a term that is known to be 0. `flushed` says that
   x and the centre are so already. #}
{% macro polynomial(x, centre, slope, curve, flushed=false) -%}
{% set distance = '(' ~ x ~ ' - ' ~ centre ~ ')' if flushed else nbsql.distance(x, centre) -%}
{% if slope %} + {{ slope }} * {{ x if flushed else nbsql.flushed(x) }}{% endif %}{% if curve %} - {{ curve }} * {{ distance }} * {{ distance }}{% endif %}
{%- endmacro %}
