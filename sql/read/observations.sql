{# From a source's rows to a row for each thing that they show. Features of one sort travel as one list, and what can be is
   done to the list's items once they are rows. So the text of a query grows by little more than a name for each column. #}

{# The rows of `relation`, once for each place in `lists`. That maps each new column to its items, or to a column that lists them.
   The lists are made a step early: inside unnest, DuckDB takes time that grows with the square of their length. #}
{% macro stack(keep, lists, relation) -%}
{% set names = nbsql.prefixed('nbsql__every_', lists) -%}
SELECT {{ keep }}, {{ nbsql.unnest(lists | list, names) }}
    FROM (
        SELECT {{ keep }}{% for items in lists.values() %},
            {{ items if items is string else nbsql.list_of(items) }} AS {{ names[loop.index0] }}{% endfor %}
        FROM {{ relation }}
    ) AS nbsql_listed{{ nbsql.unnesting(lists | list, names) }}
{%- endmacro %}

{# The result of a macro for each of `items`. `arguments` come first. #}
{% macro each(items, macro, arguments=[]) %}
    {% set results = [] %}
    {% for item in items %}{% do results.append(macro(*(arguments + [item]))) %}{% endfor %}
    {{ return(results) }}
{% endmacro %}

{% macro prefixed(prefix, items) %}
    {% set names = [] %}
    {% for item in items %}{% do names.append(prefix ~ item) %}{% endfor %}
    {{ return(names) }}
{% endmacro %}

{% macro feature_names(features) %}{{ return(nbsql.each(features | map(attribute='name'), nbsql.literal)) }}{% endmacro %}

{# The list of the features' numbers, which have yet to be made finite, and clipped. #}
{% macro raw_numbers(source, outline, features) -%}
{% set items = [] -%}
{% for feature in features %}{% set column = nbsql.model_column(source, outline, feature.column) -%}
    {% do items.append(nbsql.as_real(column.sql) if column.type in ('integer', 'number') and feature.lowest is none else nbsql.feature_input(source, outline, feature)) -%}
{% endfor -%}
{{ nbsql.list_of(items) }}
{%- endmacro %}

{# The key of a grid or an interaction, from its members' columns in nbsql_inputs. #}
{% macro discrete_key(feature) -%}
{{ nbsql.as_text(nbsql.answers(feature, 'nbsql__v')) if feature.questions
    else nbsql.joint_key(nbsql.each(feature.members, nbsql.discrete_key)) if feature.members else nbsql.as_text('nbsql__v' ~ feature.i) }}
{%- endmacro %}

{# nbsql_inputs (see nbsql.inputs), and then what its rows show of `features`. Each relation has nbsql__row, nbsql__group and feature:
     nbsql_shown_values   value, which is NULL if it is missing, and amount
     nbsql_shown_numbers  part, and x, which is NULL if it is missing. Every row shows the prior, so none is lost.
   If `merged`, a token has one row however often it occurs. If `apart`, rows are only counted apart, so any id will do, and
   every document is shown as a number of the part `rows`, as those of a kind with absences always are. `held` is for nbsql.inputs,
   and `earlier` for nbsql.chained. #}
{% macro observations(job, features, kept=none, extra={}, merged=false, apart=false, held=false, earlier='') -%}
{% set read, keep = dict(features | rejectattr('dimension') | groupby('reads')), 'nbsql__row, nbsql__group' -%}
{% set embeddings = nbsql.embeddings(job.outline, features) -%}
{% set lists = nbsql.embedding_inputs(job.source, job.outline, embeddings) -%}
{% set texts, joint = read.get('tokens', []), read.get('members', []) -%}
{% set once = 'nbsql_inputs' if apart else nbsql.once_per_id('nbsql_inputs') -%}
{% set rows = once ~ ' AS nbsql_once' -%}
{% for reads in ['category', 'bin', 'number'] if reads in read -%}
    {% do lists.update({'nbsql__' ~ reads: nbsql.raw_numbers(job.source, job.outline, read[reads]) if reads != 'category'
        else nbsql.list_of(nbsql.each(read.category, nbsql.feature_input, [job.source, job.outline]))}) -%}
{% endfor -%}
{% set inputs %}{{ nbsql.inputs(job, nbsql.with_members(texts + joint), kept, extra=dict(extra, **lists), held=held,
    row_id=apart and nbsql.any_row_id() or nbsql.row_id(job, nbsql.with_members(features))) }}
{%- for feature in texts %},
{{ nbsql.feature_tokens(job.source, job.outline, feature, once, keep) }}
{%- endfor %}{% endset -%}
{% set values = [] -%}
{% if 'category' in read %}{% do values.append(nbsql.stack(keep, {'feature': nbsql.feature_names(read.category), 'value': 'nbsql__category'}, rows)) %}{% endif -%}
{% if 'bin' in read %}{% do values.append(nbsql.stacked_bins(keep, read.bin, rows)) %}{% endif -%}
{% if joint %}{% do values.append(nbsql.stack(keep, {'feature': nbsql.feature_names(joint), 'value': nbsql.each(joint, nbsql.discrete_key)}, rows)) %}{% endif -%}
{% set shown %}nbsql_shown_values AS {{ nbsql.stored(false) }}(
    {%- for select in values %}
    {{ '' if loop.first else 'UNION ALL ' }}SELECT {{ keep }}, feature, value, {{ nbsql.as_real('1') }} AS amount FROM (
    {{ select }}
    ) AS nbsql_stacked
    {%- endfor %}
    {%- for feature in texts %}
    {{ '' if loop.first and not values else 'UNION ALL ' }}SELECT {{ keep }}, {{ nbsql.literal(feature.name) }} AS feature, value, {{ 'sum(amount) AS ' if merged else '' }}amount
    FROM nbsql_tokens_{{ feature.i }}{{ ' GROUP BY ' ~ keep ~ ', value' if merged else '' }}
    {%- endfor %}
    {%- if not values and not texts %}
    SELECT {{ keep }}, '' AS feature, '' AS value, {{ nbsql.as_real('1') }} AS amount FROM nbsql_inputs WHERE false
    {%- endif %}
){% endset -%}
{{ nbsql.job_steps(job, [[inputs], ['nbsql_shown_values', shown]], earlier) }},
nbsql_shown_numbers AS {{ nbsql.stored(false) }}(
    SELECT {{ keep }}, 'class' AS part, '' AS feature, {{ nbsql.real(0) }} AS x FROM {{ rows }}
    {%- for feature in texts if apart or feature.absences %}
    UNION ALL SELECT {{ keep }}, 'rows', {{ nbsql.literal(feature.name) }}, CASE WHEN nbsql__v{{ feature.i }} IS NOT NULL THEN 0 END FROM {{ rows }}
    {%- endfor %}
    {%- if 'number' in read %}
    UNION ALL {{ nbsql.stacked_numbers(keep, read.number, rows) }}
    {%- endif %}
    {%- for embedding in embeddings %}
    UNION ALL
    SELECT {{ keep }}, 'moments', feature, x
    FROM ({{ nbsql.embedded_numbers(keep, embedding, rows) }}) AS nbsql_numbers
    JOIN {{ nbsql.dimension_features(embedding) }} USING (dimension)
    {%- endfor %}
)
{%- endmacro %}

{% macro stacked_numbers(keep, features, rows) -%}
{% set lists, bounds = {'feature': nbsql.feature_names(features), 'x': 'nbsql__number'}, {'low': [], 'high': []} -%}
{% for f in features %}{% do bounds.low.append(-1.0e+100 if f.low is none else f.low) %}{% do bounds.high.append(1.0e+100 if f.high is none else f.high) %}{% endfor -%}
{% set clips = features | rejectattr('low', 'none') | list -%}
{% if clips %}{% do lists.update({'low': nbsql.reals(bounds.low), 'high': nbsql.reals(bounds.high)}) %}{% endif -%}
SELECT {{ keep }}, 'moments' AS part, feature, {{ nbsql.clipped(nbsql.finite('x'), 'low', 'high') if clips else nbsql.finite('x') }} AS x FROM (
    {{ nbsql.stack(keep, lists, rows) }}
    ) AS nbsql_stacked
{%- endmacro %}

{# All the features' edges are in one constant list, where each has `edges` of them after `earlier` others. #}
{% macro stacked_bins(keep, features, rows) -%}
{% set all, before, sizes = [], [], features | map(attribute='edges') | map('length') | list -%}
{% for feature in features %}{% do before.append(all | length) %}{% do all.extend(feature.edges) %}{% endfor -%}
SELECT {{ keep }}, feature, CASE WHEN finite_x IS NOT NULL THEN {{ nbsql.as_text(nbsql.edges_below('finite_x', nbsql.reals(all), 'earlier', 'edges', sizes | max)) }}
        WHEN missing = 1 THEN '-1' END AS value
    FROM (SELECT *, {{ nbsql.finite('x') }} AS finite_x FROM (
    {{ nbsql.stack(keep, {'feature': nbsql.feature_names(features), 'x': 'nbsql__bin', 'earlier': before, 'edges': sizes, 'missing': features | map(attribute='missing') | map('int') | list}, rows) }}
    ) AS nbsql_raw{{ nbsql.fence() }}) AS nbsql_finite
{%- endmacro %}

{# nbsql_observations (nbsql__row, nbsql__group, part, feature, value, amount, x): both relations in one. A number's value is '' unless it is missing. #}
{% macro all_observations() -%}
nbsql_observations AS {{ nbsql.stored(false) }}(
    SELECT nbsql__row, nbsql__group, 'count' AS part, feature, value, amount, {{ nbsql.as_real('NULL') }} AS x FROM nbsql_shown_values
    UNION ALL
    SELECT nbsql__row, nbsql__group, part, feature, CASE WHEN x IS NOT NULL THEN '' END, 1, CASE part WHEN 'moments' THEN x END FROM nbsql_shown_numbers
)
{%- endmacro %}
