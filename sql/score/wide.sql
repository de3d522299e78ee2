{# The wide plan: a column for each class, a join for each lookup, and curves as arithmetic. Only tokens group rows.

   nb_compile renders these macros before the model is known (see nbsql/render/deferred.py). So they only loop over
   and test what is in the job, and build no lists of their own. #}

{# The features that have a lookup: each that is scored, unless the scorecard is `folded`. #}
{% macro lookup_owners(outline, folded) %}
    {{ return(outline.folded | selectattr('owns_lookup') | list if folded else outline.features | selectattr('scored') | list) }}
{% endmacro %}

{% macro fits_wide(outline, folded=true) %}
    {% set limits, lookups = nbsql.wide_limits(), nbsql.lookup_owners(outline, folded) %}
    {% set width = outline.classes | length * nbsql.channels(outline) | length %}
    {{ return((nbsql.vectorised() or not outline.embedded) and lookups | rejectattr('reads', 'eq', 'number') | list | length <= limits.joins
        and (lookups | length + 1) * width <= limits.terms and outline.size * width <= limits.cells) }}
{% endmacro %}

{% macro channels(outline) %}{{ return(['points', 'zeros'] if outline.has_zero_probabilities else ['points']) }}{% endmacro %}

{# The scorecard, with its classes as columns. #}
{% macro wide_tables(outline, folded=true) %}
    {% set tables = {'nbsql_lookups': nbsql.lookups(outline), 'nbsql_constants': nbsql.constants(outline, folded)} %}
    {% for embedding in nbsql.scored_embeddings(outline) %}{% do tables.update({'nbsql_embedding_' ~ embedding.i: nbsql.embedding_curves(embedding)}) %}{% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro scored_embeddings(outline) %}{{ return(nbsql.embeddings(outline, outline.embedded)) }}{% endmacro %}

{# `extra` for nbsql.inputs, with those. #}
{% macro with_embedding_inputs(job, extra) %}
    {{ return(dict(extra, **nbsql.embedding_inputs(job.source, job.outline, nbsql.scored_embeddings(job.outline)))) }}
{% endmacro %}

{# A row for each value of each lookup. Adding one number to every class changes no probability, so it holds each class's
   difference from the first, which then needs no column. #}
{% macro lookups(outline) -%}
{% set folds = outline.folded | selectattr('shares_lookup') | selectattr('reads', 'ne', 'bin') | selectattr('reads', 'ne', 'number') | list -%}
WITH nbsql_pivoted AS (
        SELECT group_key, lookup, feature, value, max(factor) AS factor
        {%- for channel in nbsql.channels(outline) %}{% for _ in outline.classes %}, max(CASE k WHEN {{ loop.index }} THEN {{ channel }} END) AS {{ channel }}{{ loop.index }}{% endfor %}{% endfor %}
        FROM nbsql_scorecard WHERE part = 'count' GROUP BY 1, 2, 3, 4
    )
    SELECT v.group_key, v.lookup, v.value
    {%- for channel in nbsql.channels(outline) %}{% for _ in outline.classes %}{% if not loop.first %},
        {{ 'sum(' if folds else '' }}v.factor * (coalesce(v.{{ channel }}{{ loop.index }}, u.{{ channel }}{{ loop.index }}, 0) - coalesce(v.{{ channel }}1, u.{{ channel }}1, 0)){{
            ')' if folds else '' }} AS {{ channel }}{{ loop.index }}
    {%- endif %}{% endfor %}{% endfor %}
    FROM nbsql_pivoted AS v JOIN nbsql_pivoted AS u ON u.group_key = v.group_key AND u.feature = v.feature AND u.value IS NULL
    WHERE v.value IS NOT NULL{{ ' GROUP BY 1, 2, 3' if folds else '' }}
{%- endmacro %}

{# A row for each group, with its priors, and a column <name><k>_<i> for each number that lookup i has for class k.
   Centres are flushed for any engine, as numbers are by nbsql.inputs, so that their distances need not be. #}
{% macro constants(outline, folded) -%}
{% set lookups = nbsql.lookup_owners(outline, folded) -%}
SELECT group_key
    {%- for _ in outline.classes %}{% set k = loop.index %}
    {%- for channel in nbsql.channels(outline) %},
        coalesce(max(CASE WHEN part = 'class' AND k = {{ k }} THEN {{ channel }} END), {{ nbsql.absent(channel) }}) AS {{ channel }}{{ k }}
        {%- for lookup in lookups | selectattr('absences') %}{{ nbsql.constant(channel, k, lookup) }}{% endfor %}
    {%- endfor %}
    {%- for lookup in lookups | selectattr('reads', 'eq', 'number') %}{{ nbsql.constant('points', k, lookup) }}
        {%- if lookup.sloped %}{{ nbsql.constant('slope', k, lookup) }}{% endif %}
        {%- if lookup.curved %}{{ nbsql.constant('centre', k, lookup, ' + 1e-38 - 1e-38') }}{{ nbsql.constant('curve', k, lookup) }}{% endif %}
    {%- endfor %}
    {%- endfor %}
    FROM nbsql_scorecard WHERE part <> 'count' GROUP BY group_key
{%- endmacro %}

{% macro constant(name, k, lookup, rounding='') %},
        coalesce(max(CASE WHEN lookup = {{ nbsql.literal(lookup.name) }} AND k = {{ k }} THEN {{ name }} END), 0){{ rounding }} AS {{ name }}{{ k }}_{{ lookup.i }}
{%- endmacro %}

{# nbsql_sums: nbsql_inputs, with nbsql__points<k> for each class. Unless the scorecard is `folded`, it has nbsql.wide_terms too.

   Most rows miss nothing, and on a vectorised engine a coalesce costs more than the term inside it. So if the job is
   `try_without_coalesce`, each sum is first tried bare, and done again term by term only in the rows where that gives NULL. #}
{% macro wide_sums(job, relation, folded=true) -%}
{% set outline, grouped, lookups = job.outline, job.group or job.outline.by | list, nbsql.lookup_owners(job.outline, folded) -%}
{% set numbers, joined = lookups | selectattr('reads', 'eq', 'number') | list, lookups | selectattr('reads', 'ne', 'number') | list -%}
{% set embeddings = nbsql.scored_embeddings(outline) -%}
{% for lookup in joined | selectattr('reads', 'eq', 'tokens') -%}
{{ nbsql.feature_tokens(job.source, outline, lookup, relation, 'nbsql__row, nbsql__group' if grouped else 'nbsql__row', blanks=true) }},
nbsql_text_{{ lookup.i }} AS (
    SELECT {{ nbsql.small(['l']) }}t.nbsql__row
    {%- for channel in nbsql.channels(outline) %}{% for _ in outline.classes %}{% if not loop.first %}, sum(t.amount * l.{{ channel }}{{ loop.index }}) AS {{ channel }}{{ loop.index }}{% endif %}{% endfor %}{% endfor %}
    FROM nbsql_tokens_{{ lookup.i }} AS t
    JOIN nbsql_lookups AS l ON l.lookup = {{ nbsql.literal(lookup.name) }} AND l.value = t.value{{ ' AND l.group_key = t.nbsql__group' if grouped else '' }}
    GROUP BY t.nbsql__row
),
{% endfor -%}
nbsql_sums AS (
    SELECT {{ nbsql.small(['c'], joined | selectattr('reads', 'ne', 'tokens')) }}i.*
    {%- for channel in nbsql.channels(outline) %}{% for _ in outline.classes %}{% set k = loop.index %},
        {% if channel == 'points' %}{{ nbsql.curve_sum(numbers, k, job.try_without_coalesce) }}
            {%- for embedding in embeddings %} + coalesce(i.nbsql__embedded{{ embedding.i }}[{{ k }}], 0){% endfor %}
        {%- else %}c.zeros{{ k }}{% endif %}
        {%- for lookup in joined | selectattr('absences') %} + CASE WHEN i.nbsql__v{{ lookup.i }} IS NULL THEN 0 ELSE c.{{ channel }}{{ k }}_{{ lookup.i }} END{% endfor %}
        {%- if not loop.first %}{{ nbsql.lookup_sum(joined, channel ~ k, job.try_without_coalesce) }}{% endif %} AS nbsql__{{ channel }}{{ k }}
    {%- endfor %}{% endfor %}
    {%- if not folded %}{{ nbsql.wide_terms(outline) }}{% endif %}
    FROM {{ nbsql.with_embedded_points('nbsql_inputs', embeddings) }} AS i
    {%- for lookup in joined %}{% set l = 'l' ~ lookup.i %}
    {%- if lookup.reads == 'tokens' %}
    LEFT JOIN nbsql_text_{{ lookup.i }} AS {{ l }} ON {{ l }}.nbsql__row = i.nbsql__row
    {%- else %}
    LEFT JOIN nbsql_lookups AS {{ l }} ON {{ l }}.lookup = {{ nbsql.literal(lookup.name) }}
        {%- if lookup.questions | list %} AND {{ nbsql.bin_number(l ~ '.value') }} = {{ nbsql.answers(lookup, 'i.nbsql__v') }}
        {%- elif lookup.members | list %}{% for member in lookup.members %} AND {{ nbsql.same_key(nbsql.member_key(l ~ '.value', loop.index), member) }}{% endfor %}
        {%- else %} AND {{ nbsql.same_key(l ~ '.value', lookup) }}{% endif %}
        {%- if grouped %} AND {{ l }}.group_key = i.nbsql__group{% endif %}
    {%- endif %}
    {%- endfor %}
    {{ 'LEFT JOIN nbsql_constants AS c ON c.group_key = i.nbsql__group' if grouped else 'CROSS JOIN nbsql_constants AS c' }}{{ nbsql.fence() }}
)
{%- endmacro %}

{% macro same_key(key, feature) %}{{ nbsql.bin_number(key) if feature.reads == 'bin' else key }} = i.nbsql__v{{ feature.i }}{% endmacro %}

{% macro curve_sum(numbers, k, try_without_coalesce) -%}
{% set careful %}c.points{{ k }}{% for lookup in numbers %}
            + coalesce(c.points{{ k }}_{{ lookup.i }}{{ nbsql.curve_of(lookup, k) }}, 0){% endfor %}{% endset -%}
{% if try_without_coalesce and numbers -%}
coalesce(c.points{{ k }}{% for lookup in numbers %} + c.points{{ k }}_{{ lookup.i }}{% endfor %} + (0{% for lookup in numbers %}{{ nbsql.curve_of(lookup, k) }}{% endfor %}),
            {{ careful }})
{%- else %}{{ careful }}{% endif %}
{%- endmacro %}

{% macro curve_of(lookup, k) -%}
{% set own = k ~ '_' ~ lookup.i -%}
{{ nbsql.polynomial('i.nbsql__v' ~ lookup.i, 'c.centre' ~ own, 'c.slope' ~ own if lookup.sloped else '', 'c.curve' ~ own if lookup.curved else '', flushed=true) }}
{%- endmacro %}

{% macro lookup_sum(joined, column, try_without_coalesce) -%}
{% set careful %}{% for lookup in joined %}{{ '' if loop.first else ' + ' }}coalesce(l{{ lookup.i }}.{{ column }}, 0){% endfor %}{% endset -%}
{% if joined %} + {% if try_without_coalesce %}coalesce({% for lookup in joined %}{{ '' if loop.first else ' + ' }}l{{ lookup.i }}.{{ column }}{% endfor %}, {{ careful }}){% else %}{{ careful }}{% endif %}{% endif %}
{%- endmacro %}

{% macro wide_layout(outline) %}
    {{ return({'in_lists': false, 'in_blocks': false, 'whole': true, 'columns': outline.classes, 'prefix': 'nbsql__',
        'has_zero_probabilities': outline.has_zero_probabilities}) }}
{% endmacro %}

{# From nbsql_sums to the relations of nbsql.results. #}
{% macro wide_results(job, long, picked) -%}
{% set layout = nbsql.wide_layout(job.outline) -%}
{{ nbsql.decision(layout, 'nbsql_sums', long, picked, job.costs and nbsql.wide_costs(job)) }},
{{ nbsql.results(layout, 'nbsql_decided', long) }}
{%- endmacro %}

{% macro wide_costs(job) -%}
SELECT *{% for _ in job.outline.classes %}{% set k = loop.index %},
        0{% for cost in job.costs if cost.value | int == k %} + {{
            nbsql.extra_cost('nbsql__odds' ~ cost.feature | int ~ ' / nbsql__total', cost.feature | int, k, nbsql.real(cost.n)) }}{% endfor %} AS nbsql__extra{{ k }}
    {%- endfor %}
    FROM nbsql_totalled
{%- endmacro %}
