{# The compiled plan: a column for each class, a join for each discrete feature, and Gaussians as arithmetic.
   Only token features group rows.

   Adding one number to every class changes no probability, so lookups hold each class's difference from the first,
   which then needs no column. A model with alpha = 0 or a prior of 0 also sums `zeros` (see nbsql.log_fraction).

   nb_compile builds the same query in SQL from the one-line macros here, so they take plain text and never branch. #}

{% macro channels(spec) %}{{ return(['log_p', 'zeros'] if spec.exact else ['log_p']) }}{% endmacro %}

{% macro pivoted(channel, k) %}sum(CASE k WHEN {{ k }} THEN {{ channel }} WHEN 1 THEN -{{ channel }} ELSE 0 END) AS {{ channel }}{{ k }}{% endmacro %}
{% macro floored(channel, k) %}l.factor * (f.{{ channel }}{{ k }} + l.{{ channel }}{{ k }}) AS {{ channel }}{{ k }}{% endmacro %}

{# A row for each value of each feature. `pivots` and `sums` are lists of the two macros above, each after a comma. #}
{% macro lookups(pivots, sums) -%}
SELECT l.group_key, l.feature, l.value{{ sums }}
    FROM (SELECT group_key, feature, value, max(factor) AS factor{{ pivots }} FROM nbsql_terms WHERE part = 'lift' GROUP BY group_key, feature, value) AS l
    JOIN (SELECT group_key, feature{{ pivots }} FROM nbsql_terms WHERE part = 'count' GROUP BY group_key, feature) AS f
        ON f.group_key = l.group_key AND f.feature = l.feature
{%- endmacro %}

{% macro lookup(name, keys, columns) %}SELECT group_key, {{ keys }}{{ columns }} FROM nbsql_lookups AS l WHERE feature = {{ name }}{% endmacro %}

{% macro constant(part, name, channel, k, alias, otherwise) -%}
coalesce(max(CASE WHEN part = '{{ part }}' AND feature = {{ name }} AND k = {{ k }} THEN {{ channel }} END), {{ otherwise }}) AS {{ alias }}
{%- endmacro %}

{% macro constants(columns) -%}
SELECT group_key{{ columns }}
    FROM nbsql_terms WHERE part IN ('class', 'moments', 'rows') GROUP BY group_key
{%- endmacro %}

{% macro compiled_tables(spec) %}
    {% set tables, columns, pivots, sums, looked_up = {}, [], [], [], [] %}
    {% set scored = spec.features | selectattr('scored') | list %}
    {% for k in range(1, spec.classes | length + 1) %}
        {% for channel in nbsql.channels(spec) %}
            {% do columns.append(nbsql.constant('class', "''", channel, k, channel ~ k, nbsql.absent() if channel == 'log_p' else '1e300')) %}
            {% if k > 1 %}
                {% do pivots.append(', ' ~ nbsql.pivoted(channel, k)) %}{% do sums.append(', ' ~ nbsql.floored(channel, k)) %}
                {% do looked_up.append(', ' ~ channel ~ k) %}
            {% endif %}
        {% endfor %}
        {% for feature in scored if feature.kind in ('gaussian', 'bernoulli') %}
            {% for channel in (['log_p', 'mean', 'curve'] if feature.kind == 'gaussian' else nbsql.channels(spec)) %}
                {% do columns.append(nbsql.constant('moments' if feature.kind == 'gaussian' else 'rows', nbsql.literal(feature.name), channel, k, channel ~ k ~ '_' ~ feature.i, 0)) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {% do tables.update({'nbsql_constants': nbsql.constants(',\n        ' ~ columns | join(',\n        '))}) %}
    {% for feature in scored if feature.kind != 'gaussian' %}
        {% if loop.first %}{% do tables.update({'nbsql_lookups': nbsql.lookups(pivots | join, sums | join)}) %}{% endif %}
        {% set keys = [] %}
        {% for member in feature.members or [feature] %}
            {% set key = nbsql.member_key('l.value', loop.index) if feature.members else 'l.value' %}
            {% do keys.append((nbsql.bin_number(key) if member.kind == 'binned' else key) ~ ' AS value' ~ loop.index) %}
        {% endfor %}
        {% do tables.update({'nbsql_lookup_' ~ feature.i: nbsql.lookup(nbsql.literal(feature.name), keys | join(', '), looked_up | join)}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}

{% macro looked_up(i, channel, k) %}coalesce(l{{ i }}.{{ channel }}{{ k }}, 0){% endmacro %}
{% macro if_present(i, channel, k) %}CASE WHEN i.nbsql__v{{ i }} IS NULL THEN 0 ELSE c.{{ channel }}{{ k }}_{{ i }} END{% endmacro %}
{% macro bell(i, k) -%}
coalesce({{ nbsql.gaussian_score('i.nbsql__v' ~ i, 'c.log_p' ~ k ~ '_' ~ i, 'c.mean' ~ k ~ '_' ~ i, 'c.curve' ~ k ~ '_' ~ i) }}, 0)
{%- endmacro %}
{% macro peak(i, k) %}c.log_p{{ k }}_{{ i }}{% endmacro %}
{% macro drop(i, k) %}{{ nbsql.gaussian_drop('i.nbsql__v' ~ i, 'c.mean' ~ k ~ '_' ~ i, 'c.curve' ~ k ~ '_' ~ i) }}{% endmacro %}
{% macro token_sum(channel, k) %}sum(t.amount * l.{{ channel }}{{ k }}) AS {{ channel }}{{ k }}{% endmacro %}

{% macro token_scores(i, sums, in_group) -%}
nbsql_text_{{ i }} AS (
    SELECT {{ nbsql.small(['l']) }}t.nbsql__row{{ sums }}
    FROM nbsql_tokens_{{ i }} AS t JOIN nbsql_lookup_{{ i }} AS l ON l.value1 = t.value{{ in_group }}
    GROUP BY t.nbsql__row
)
{%- endmacro %}

{# Most rows miss nothing, and on a vectorised engine a coalesce costs more than the term inside it. So with `hopeful`,
   each sum is first tried bare, and done again term by term only in the rows where that gives NULL. #}
{% macro compiled_scores(source, spec, relation, hopeful) -%}
{% set scored, classes = spec.features | selectattr('scored') | list, range(1, spec.classes | length + 1) | list -%}
{% set gaussians, joined = scored | selectattr('kind', 'eq', 'gaussian') | list, scored | rejectattr('kind', 'eq', 'gaussian') | list -%}
{% for feature in scored if feature.tokens -%}
    {% set sums = [] -%}
    {% for channel in nbsql.channels(spec) %}{% for k in classes[1:] %}{% do sums.append(', ' ~ nbsql.token_sum(channel, k)) %}{% endfor %}{% endfor -%}
{{ nbsql.token_rows(relation, ['nbsql__row'] + (['nbsql__group'] if spec.grouped else []), feature, nbsql.model_column(source, spec, feature.column).type, blanks=true) }},
{{ nbsql.token_scores(feature.i, sums | join, ' AND l.group_key = t.nbsql__group' if spec.grouped else '') }},
{% endfor -%}
{% set small = ['c'] -%}
{% for feature in scored if feature.discrete %}{% do small.append('l' ~ feature.i) %}{% endfor -%}
nbsql_sums AS (
    SELECT {{ nbsql.small(small) }}i.*
    {%- for channel in nbsql.channels(spec) %}{% for k in classes %},
        c.{{ channel }}{{ k }}
        {%- for feature in joined if feature.kind == 'bernoulli' %} + {{ nbsql.if_present(feature.i, channel, k) }}{% endfor %}
        {%- if gaussians and channel == 'log_p' %}
            + {% if hopeful %}coalesce({% for feature in gaussians %}{{ nbsql.peak(feature.i, k) }}{{ ' + ' if not loop.last else '' }}{% endfor %}
                {%- for feature in gaussians %} - {{ nbsql.drop(feature.i, k) }}{% endfor %},
            {% else %}({% endif %}
            {%- for feature in gaussians %}{{ nbsql.bell(feature.i, k) }}{{ '\n            + ' if not loop.last else '' }}{% endfor %})
        {%- endif %}
        {%- if joined and k > 1 %}
            + {% if hopeful %}coalesce({% for feature in joined %}l{{ feature.i }}.{{ channel }}{{ k }}{{ ' + ' if not loop.last else '' }}{% endfor %}, {% else %}({% endif %}
            {%- for feature in joined %}{{ nbsql.looked_up(feature.i, channel, k) }}{{ ' + ' if not loop.last else '' }}{% endfor %})
        {%- endif %} AS nbsql__{{ channel }}{{ k }}
    {%- endfor %}{% endfor %}
    FROM nbsql_inputs AS i
    {%- for feature in joined %}{% set l = 'l' ~ feature.i %}
    {%- if feature.tokens %}
    LEFT JOIN nbsql_text_{{ feature.i }} AS {{ l }} ON {{ l }}.nbsql__row = i.nbsql__row
    {%- else %}
    LEFT JOIN nbsql_lookup_{{ feature.i }} AS {{ l }} ON {% for member in feature.members or [feature] %}{{ ' AND ' if not loop.first else '' }}{{ l }}.value{{ loop.index }} = i.{{ member.input }}{% endfor %}
        {%- if spec.grouped %} AND {{ l }}.group_key = i.nbsql__group{% endif %}
    {%- endif %}
    {%- endfor %}
    {{ 'LEFT JOIN nbsql_constants AS c ON c.group_key = i.nbsql__group' if spec.grouped else 'CROSS JOIN nbsql_constants AS c' }}{{ nbsql.fence() }}
)
{%- endmacro %}

{# Prefix and class number, for every class. #}
{% macro each_class(prefix, classes, separator) %}{% for k in classes %}{{ prefix }}{{ k }}{{ separator if not loop.last else '' }}{% endfor %}{% endmacro %}

{% macro limit_column(k) %},
        {{ nbsql.in_the_limit('nbsql__log_p' ~ k, 'nbsql__zeros' ~ k, 'nbsql__fewest') }} AS nbsql__score{{ k }}{% endmacro %}
{% macro odds_column(score, k) %}, {{ nbsql.odds(score ~ k, 'nbsql__top') }} AS nbsql__odds{{ k }}{% endmacro %}
{% macro tie_branch(score, k) %} WHEN {{ nbsql.ties(score ~ k, 'nbsql__top') }} THEN {{ k }}{% endmacro %}

{% macro limited(columns, zeros) -%}
nbsql_limits AS (
    SELECT *{{ columns }}
    FROM (SELECT *, least({{ zeros }}) AS nbsql__fewest FROM nbsql_sums{{ nbsql.fence() }}) AS nbsql_counted{{ nbsql.fence() }}
)
{%- endmacro %}

{% macro normalised(relation, scores, odds, ties, total) -%}
nbsql_peaks AS (SELECT *, greatest({{ scores }}) AS nbsql__top FROM {{ relation }}{{ nbsql.fence() }}),
nbsql_odds AS (
    SELECT *{{ odds }},
        CASE{{ ties }} END AS nbsql__likeliest
    FROM nbsql_peaks{{ nbsql.fence() }}
),
nbsql_shares AS (SELECT *, {{ total }} AS nbsql__total FROM nbsql_odds{{ nbsql.fence() }})
{%- endmacro %}

{# Ends in nbsql_decided or nbsql_classed (see nbsql.scored). #}
{% macro compiled_results(spec, long, rule) -%}
{% set classes = range(1, spec.classes | length + 1) | list -%}
{#- Spark's greatest and least want two arguments. -#}
{% set several = classes if classes | length > 1 else [1, 1] -%}
{% set score = 'nbsql__score' if spec.exact else 'nbsql__log_p' -%}
{% set limits, odds, ties = [], [], [] -%}
{% for k in classes -%}
    {% do limits.append(nbsql.limit_column(k)) %}{% do odds.append(nbsql.odds_column(score, k)) %}{% do ties.append(nbsql.tie_branch(score, k)) -%}
{% endfor -%}
{% if spec.exact %}{{ nbsql.limited(limits | join, nbsql.each_class('nbsql__zeros', several, ', ')) }},
{% endif -%}
{{ nbsql.normalised('nbsql_limits' if spec.exact else 'nbsql_sums', nbsql.each_class(score, several, ', '), odds | join, ties | join, nbsql.each_class('nbsql__odds', classes, ' + ')) }},
{% if rule -%}
nbsql_risks AS (
    SELECT {{ nbsql.small(['c']) }}s.*{% for k in classes %},
        CASE WHEN {{ score }}{{ k }} > {{ nbsql.absent() }} / 2 THEN 1 - nbsql__odds{{ k }} / nbsql__total
        {%- for actual, predicted in rule.cells if predicted == k %} + {{ nbsql.expected('nbsql__odds' ~ actual ~ ' / nbsql__total', 'c.extra' ~ actual ~ '_' ~ k) }}{% endfor %} ELSE 1e300 END AS nbsql__risk{{ k }}
    {%- endfor %}
    FROM nbsql_shares AS s CROSS JOIN (
        SELECT {% for actual, predicted in rule.cells -%}
        max(CASE WHEN actual = {{ actual }} AND predicted = {{ predicted }} THEN {{ nbsql.extra_cost('actual', 'predicted', 'cost') }} END) AS extra{{ actual }}_{{ predicted }}{{ ',\n            ' if not loop.last else '' }}
        {%- endfor %}
        FROM nbsql_costs
    ) AS c{{ nbsql.fence() }}
),
nbsql_cheapest AS (
    SELECT *, CASE WHEN nbsql__top IS NULL THEN NULL
        {%- for k in classes %} WHEN {{ nbsql.cheapest('nbsql__risk' ~ k, 'nbsql__lowest') }} THEN {{ k }}{% endfor %} END AS nbsql__cheapest
    FROM (SELECT *, least({{ nbsql.each_class('nbsql__risk', several, ', ') }}) AS nbsql__lowest FROM nbsql_risks{{ nbsql.fence() }}) AS nbsql_compared
),
{% endif -%}
{% set chosen, last = ['nbsql__cheapest', 'nbsql_cheapest'] if rule else ['nbsql__likeliest', 'nbsql_shares'] -%}
{% if long -%}
    {% set rows = [] -%}
    {% for k in classes %}{% do rows.append([k | string, score ~ k, 'nbsql__odds' ~ k]) %}{% endfor -%}
{{ nbsql.classed(nbsql.stack(['nbsql__class', 'nbsql__score', 'nbsql__odds'], rows), chosen, last) }}
{%- else -%}
    {% set odds %}CASE {{ chosen }}{% for k in classes %} WHEN {{ k }} THEN nbsql__odds{{ k }}{% endfor %} END{% endset -%}
{{ nbsql.decided(odds if rule else '1', chosen, last) }}
{%- endif %}
{%- endmacro %}

{% macro decided(odds, chosen, relation) -%}
nbsql_decided AS (SELECT *, {{ chosen }} AS nbsql__k, {{ odds }} / nbsql__total AS nbsql__probability FROM {{ relation }})
{%- endmacro %}

{# A group's absent classes get no row, but a row of an unknown group keeps one. #}
{% macro classed(stack, chosen, relation) -%}
nbsql_classed AS (
    SELECT *, CASE WHEN nbsql__top IS NOT NULL THEN nbsql__class END AS nbsql__k, nbsql__odds / nbsql__total AS nbsql__probability,
        {{ chosen }} AS nbsql__chosen
    FROM (
        SELECT *,
        {{ stack }}
        FROM {{ relation }}
    ) AS nbsql_stacked
    WHERE nbsql__score > {{ nbsql.absent() }} / 2 OR nbsql__top IS NULL AND nbsql__class = 1
)
{%- endmacro %}
