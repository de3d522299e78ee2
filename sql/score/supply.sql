{# How a query comes by the relations that are made of a model. A stored one reads the model table when it runs, and so
   follows new counts. #}

{# The CTE nbsql_model, and a comma. `priors` are rows from nbsql.choices that override the model's. #}
{% macro model_from(model, priors) -%}
{{ nbsql.ctes({'nbsql_model': nbsql.with_priors(model, nbsql.settings_table(priors)) if priors else nbsql.stacked([model])}) }}
{%- endmacro %}

{# Of the digests, those of edges and words are checked only where the query has some written into it. #}
{% macro tables_from(model, source, outline, wide, folded, priors) -%}
{% set columns = source.columns.values() | list -%}
{% set booleans = (columns + nbsql.struct_fields(columns)) | selectattr('type', 'eq', 'boolean') | list -%}
{% set checked = ['features', 'classes'] + (['edges'] if outline.features | selectattr('reads', 'eq', 'bin') | list or outline.features | selectattr('edges') | list else []) + (['words'] if booleans else []) -%}
{{ nbsql.model_from(model, priors) }}{{ nbsql.scorecard_steps('nbsql_model', outline, folded, 'nbsql_unchecked', readings=not folded) }},
{% if booleans %}{{ nbsql.boolean_words('nbsql_model') }},
{% endif -%}
{{ nbsql.ctes({'nbsql_scorecard': nbsql.unless_reshaped('nbsql_unchecked', outline, checked)}) }}{{ nbsql.ctes(nbsql.plan_tables(outline, wide, folded)) }}
{%- endmacro %}

{# A query that runs at once needs no `outline` to hold the model to. #}
{% macro check_tables_from(model, outline) -%}
{{ nbsql.model_from(nbsql.still_read_as(model, outline) if outline else model, none) -}}
{{ nbsql.ctes({'nbsql_reference': nbsql.reference('nbsql_model')}) }}
{%- endmacro %}

{# The CTEs that Python fetches from, each followed by a comma. They have the scorecard only if `outline` is given.
   `totalled` says that nbsql_totals is given. #}
{% macro model_relations(model, outline, folded, totalled=false) -%}
{{ nbsql.scorecard_steps(model, outline, folded, readings=not folded, totalled=totalled) if outline else nbsql.labels(model) }},
{{ nbsql.ctes({'nbsql_reference': nbsql.reference(model), 'nbsql_groups': 'SELECT DISTINCT group_key FROM ' ~ model ~ " WHERE part = 'class'"}) }}
{%- endmacro %}

{# The same without the scorecard, but with nbsql_totals. #}
{% macro large_model_relations(model, outline, folded) -%}
{% set pools = nbsql.may_have(outline, 'band') -%}
{{ nbsql.model_relations(model, none, false) }}{{ nbsql.features(model) if folded else nbsql.readings(model) }},
{{ nbsql.priors(model) }},
{% if pools %}{{ nbsql.pooled_model(model) }},
{% endif -%}
{{ nbsql.totals('nbsql_pooled_model' if pools else model, nbsql.kinds_of(outline)) }}
{%- endmacro %}

{# A large model is nearly all counts of values. Read as its small head and a constant part, a step that needs only one of them
   never scans the other. #}
{% macro head(model) %}SELECT * FROM {{ model }} WHERE part IS DISTINCT FROM 'count'{% endmacro %}
{% macro headed(head, whole) %}{{ head }} UNION ALL SELECT * REPLACE ('count' AS part) FROM ({{ whole }}) WHERE part = 'count'{% endmacro %}

{# Given the totals, a token's points follow from its own counts. So the others can be left out, unless their absence counts. #}
{% macro narrowable(outline) %}{{ return(outline.features | selectattr('reads', 'eq', 'tokens') | rejectattr('absences') | list) }}{% endmacro %}

{% macro narrowed(model, outline, shown) -%}
SELECT * FROM {{ model }} WHERE part <> 'count' OR feature NOT IN ({{ nbsql.literals(nbsql.narrowable(outline) | map(attribute='name')) }}) OR value IN (SELECT value FROM {{ shown }})
{%- endmacro %}

{# The views that share a lookup show the same tokens as its owner. #}
{% macro shown_tokens(job) -%}
{% set features = nbsql.narrowable(job.outline) -%}
WITH {{ nbsql.observations(job, features | selectattr('owns_lookup') | list + features | rejectattr('scored') | list, apart=true) }}
SELECT DISTINCT value FROM nbsql_shown_values
{%- endmacro %}
