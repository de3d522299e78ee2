{# The dbt macros' queries that count a source. #}

{# The settings that the options ask for, checked. `base` is from nbsql.model_rows, or none. If the source is `emptied`, any length will do
   for an embedding. #}
{% macro found_settings(source, options, base=none, tuning=false, mistyped_columns=[], emptied=false) %}
    {% set dimensions = {} if base else nbsql.found_dimensions(source, options, nbsql.one_dimension if emptied else nbsql.asked) %}
    {{ return(nbsql.fetched(nbsql.settle_query(source, options, base and base ~ ' AS nbsql_part', false, tuning, mistyped_columns, dimensions)) | rejectattr('part', 'eq', 'warning') | list) }}
{% endmacro %}

{# Fills in a source's `fields`. The other arguments are for nbsql.found_fields. #}
{% macro find_fields(source, options, learnt=none) %}{% do source.update({'fields': nbsql.found_fields(source, options, nbsql.asked, learnt)}) %}{% endmacro %}

{% macro one_dimension(query) %}{{ return([[1]]) }}{% endmacro %}

{# The outline with which to count `source` under `settings`. `base` is the outline of a model that they came from, or none. This is
   a query of its own, since Spark would plan the settling anew for each use of the settings. #}
{% macro surveyed(source, settings, bins=none, base=none, complete=false) %}
    {% set rows, words = nbsql.fetched(nbsql.outline_query('SELECT * FROM ' ~ nbsql.settings_table(settings))), base.words if base else {} %}
    {% if not nbsql.can_store() %}{% do nbsql.must_be_steady(source, nbsql.outline_of(rows), nbsql.asked) %}{% endif %}
    {% set outline = dict(nbsql.outline_of(rows), words=words) %}
    {% for query in (nbsql.surveys(source, outline, bins, base is not none) if not complete else [nbsql.find_newest(source, outline)] if outline.decay else []) %}
        {% do rows.extend(nbsql.fetched(query)) %}
    {% endfor %}
    {{ return(dict(nbsql.outline_of(rows), words=words, rows=rows | selectattr('part', 'eq', 'rows') | map(attribute='n') | sum)) }}
{% endmacro %}

{# The same from a verb's options, which may have `settings`. An incremental model that --empty left without rows starts afresh. #}
{% macro training_outline(source, options) %}
    {% set given = options.get('settings') %}
    {% set base = none if given is none else nbsql.model_rows(given) %}
    {% set is_own = given | string == this | string %}
    {% set base = none if base and is_own and not run_query('SELECT 1 FROM ' ~ base ~ ' AS nbsql_part LIMIT 1').rows else base %}
    {% set outline = base and nbsql.found_outline(base, may_be_empty=true, for_settings=true) %}
    {#- In an incremental model, bins is for the first build, whose rows may have had too few values to fill them. #}
    {% set options = dict(options, bins=none) if base and is_own else options %}
    {% do nbsql.find_fields(source, options, outline) %}
    {% set settings, texts = nbsql.found_settings(source, options, base), [] if base else nbsql.text_columns(source, options) %}
    {% if texts %}{% do nbsql.fetched(nbsql.mistyped_columns_query(source, texts, 'first', tuning=false)) %}{% endif %}
    {{ return(nbsql.surveyed(source, settings, options.get('bins'), outline)) }}
{% endmacro %}

{# Under --empty: no rows of the result `what`, once the options are checked as far as they can be. #}
{% macro no_counts(what, source, options, own=none, tuning=false) -%}
{#- With no rows, an object is taken to have the fields that are named. -#}
{% set types = {} -%}
{% for name in nbsql.named_columns_of(options).values() | sum(start=[]) %}{% do types.update({name: 'text'}) %}{% endfor -%}
{% do nbsql.find_fields(source, options, {'types': types, 'label': none}) -%}
{% if options.get('settings') is none %}{% do nbsql.found_settings(source, options, tuning=tuning, emptied=true) %}{% endif -%}
{{ nbsql.no_rows(what, source=source, options=options, label=options.label, own=own) }}
{%- endmacro %}

{# The model with a source's rows added or taken away. #}
{% macro recounting(verb, model, source, where, batch) -%}
{% if not nbsql.ready_to_score([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}
    {%- set rows = nbsql.found_source(source, where) -%}
{{ nbsql.no_rows('model', model, rows, own=nbsql.no_batch([model]) or (none if batch is none else nbsql.batch_of(rows, batch).sql)) }}
{%- else -%}
    {% set stored, rows = nbsql.model_part(model), nbsql.counted_source(source, where) -%}
    {% set outline = nbsql.found_outline(stored.rows, verb == 'update') -%}
    {% set key = nbsql.found_batch(rows, batch, nbsql.recorded_batch(outline) if stored.batch else none) -%}
    {% do nbsql.find_fields(rows, {}, outline) -%}
    {% set settings = nbsql.found_settings(rows, {'label': outline.label, 'batch': batch}, stored.rows) -%}
    {% set counted = nbsql.count(rows, nbsql.surveyed(rows, settings, base=outline), key and key.sql) -%}
    {% set staging = nbsql.stages_more() or nbsql.stages() and outline.decay -%}
    {% set old = stored.sql if staging else nbsql.still_read_as(stored.sql, outline, stored.batch) -%}
    {% set new = nbsql.staged_rows('nbsql_counted', counted) if staging else '(' ~ counted ~ ')' -%}
{{ nbsql.combination(nbsql.combining_verb(verb, batch), [{'sql': old, 'batch': stored.batch}, {'sql': new, 'batch': key and key.family}], outline.decay, nbsql.stage if staging else none) }}
{%- endif %}
{%- endmacro %}

{# nbsql.batch_of, once a column that was given is known to have no NULLs. #}
{% macro found_batch(source, given, recorded=none) %}
    {% if given is not none %}{% do nbsql.fetched(nbsql.null_batches(source, given)) %}{% endif %}
    {{ return(nbsql.batch_of(source, given, recorded)) }}
{% endmacro %}

{# Under --empty: SQL for a NULL in the type of the batches of `models`, or none if they have none. #}
{% macro no_batch(models) %}
    {% for model in models %}
        {% set part = nbsql.model_part(model) %}
        {% if part.batch %}{{ return('(SELECT batch FROM ' ~ part.sql ~ ' AS nbsql_part WHERE false)') }}{% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
