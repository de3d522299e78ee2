{% macro train(source, label, batch=none, where=none) -%}
{% do nbsql.check_names('train', kwargs, ['label', 'where']) -%}
{% set relations, options = [source, kwargs.get('settings')], dict(kwargs, label=label, batch=batch) -%}
{% if not nbsql.ready_to_score(relations) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied(relations) -%}
    {% set rows = nbsql.found_source(source, where) -%}
{{ nbsql.no_counts('model', rows, options, none if batch is none else nbsql.batch_of(rows, batch).sql) }}
{%- else -%}
    {% set rows = nbsql.counted_source(source, where) -%}
    {% set outline, key = nbsql.training_outline(rows, options), nbsql.found_batch(rows, batch) -%}
    {% set counted = nbsql.count(rows, outline, nbsql.fitted_to_this(rows, outline, key) if is_incremental() else key and key.sql, size=outline.rows) -%}
{{ nbsql.with_aged_batches(counted, key) if outline.decay and is_incremental() else counted }}
{%- endif %}
{%- endmacro %}
