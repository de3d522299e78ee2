{# The fit runs just before dbt runs the model, on a table of the rows' scores. The query that it returns adds the result to the model. #}
{% macro recalibrate(model, source, where=none) -%}
{% if not nbsql.ready_to_score([model, source]) %}{{ nbsql.placeholder() }}
{%- elif nbsql.emptied([model, source]) %}{{ nbsql.no_rows('model', model, own=nbsql.no_batch([model])) }}
{%- elif nbsql.skips_fitting() -%}
    {% do nbsql.found_outline(nbsql.model_rows(model)) -%}
{{ nbsql.unfitted() }}
{%- else -%}
    {% set stored = nbsql.model_part(model) -%}
    {% do nbsql.must_be_table() -%}
    {% set job = nbsql.found_job('recalibrate', '(' ~ nbsql.to_calibrate(stored.rows) ~ ')', nbsql.found_source(source, where), {}) -%}
    {% set scores = nbsql.held_rows('nbsql_labelled_scores', nbsql.labelled_scores_query(job)) -%}
    {% set cells = nbsql.held_rows('nbsql_calibration_cells', nbsql.calibration_cells(scores)) -%}
    {% set states = [nbsql.asked(nbsql.calibration_start(cells, nbsql.class_numbers(job.outline)))] -%}
    {% for _ in range(nbsql.most_calibration_steps()) if not states[-1][0]['is_done'] -%}
        {% do states.append(nbsql.asked(nbsql.calibration_step(cells, nbsql.calibration_table(states[-1])))) -%}
    {% endfor -%}
    {% do nbsql.release_rows([scores, cells]) -%}
WITH nbsql_uncalibrated AS ({{ nbsql.uncalibrated(stored.sql) }})
SELECT * FROM ({{ nbsql.recalibrated('nbsql_uncalibrated', nbsql.calibration_table(states[-1]), stored.batch) }}) AS nbsql_recalibrated
{%- endif %}
{%- endmacro %}
