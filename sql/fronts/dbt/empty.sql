{# Under --empty, dbt limits every ref to no rows. A model then has no settings to write a query from, so each macro gives its
   columns and no rows. #}

{% macro emptied(relations) %}
    {% set limit = ' limit 0)' if nbsql.is_dbt_2() and flags.EMPTY else ' where false limit 0)' %}
    {% for relation in relations if limit in relation | string %}{{ return(true) }}{% endfor %}
    {{ return(false) }}
{% endmacro %}

{# The columns of each result, as name:type. A name alone is a double. #}
{% macro result_columns() %}
    {% set metrics = 'accuracy precision recall f1 log_loss roc_auc brier majority_accuracy n' %}
    {{ return({
        'model': 'part:text group_key:text feature:text value:text class_label:class n mean m2',
        'predict': 'prediction:class probability', 'predict_proba': 'class_label:class probability', 'cross_predict': 'prediction:class probability fold:own',
        'explain': 'prediction:class versus:class feature:text value:text contribution',
        'evaluate': metrics, 'cross_validate': 'fold:own ' ~ metrics, 'per_class': 'class_label:class precision recall f1 roc_auc n',
        'confusion_matrix': 'actual:class prediction:class n', 'roc_curve': 'class_label:class threshold false_positive_rate true_positive_rate',
        'calibration_curve': 'class_label:class bin:int mean_probability observed_rate n', 'thresholds': 'threshold n_flagged share_flagged precision recall f1 lift cost',
        'check': 'feature:text kind:text missing unseen drift trained_missing unseen_example:text near_miss:text',
        'importance': 'feature:text kind:text information weight class_label:class value:text log_ratio n group_key:text',
        'tables': 'feature:text kind:text value:text class_label:class n probability mean std group_key:text',
        'scorecard': 'term:text band:text class_label:class points n overridden:boolean reading:text value:text pooled:list amount:text low high centre slope curve group_key:text',
        'info': 'model_id:text label:text classes:int features:int n validation:text validated_accuracy validated_log_loss majority_accuracy validated_roc_auc',
    }) }}
{% endmacro %}

{# The same, with the columns that `options` add. Those of `wide` are named after the classes of the model as it was last built. #}
{% macro asked_columns(what, model, options) %}
    {% set columns = ['segment:segment'] * (options.get('segment') is not none) + nbsql.result_columns()[what].split() %}
    {% set added = {'predict': {'score': 'score', 'reasons': 'reasons:list'}, 'predict_proba': {'top': 'rank:int'},
        'cross_validate': {'period': 'period_start:date'}, 'evaluate': {'min_probability': 'coverage'}, 'per_class': {'min_probability': 'coverage'}}.get(what, {}) %}
    {% for option, column in added.items() if options.get(option) is not none %}{% do columns.append(column) %}{% endfor %}
    {% if not options.get('wide') %}{{ return(columns) }}{% endif %}
    {% set spread, built = [], model if model is string else model.render() %}
    {% for row in run_query('WITH nbsql_built AS ' ~ nbsql.model_rows(built) ~ ', ' ~ nbsql.labels('nbsql_built') ~ ' SELECT class_key FROM nbsql_labels ORDER BY k').rows %}
        {% do spread.append(nbsql.class_column(row[0]) ~ ':') %}
    {% endfor %}
    {{ return(spread or ['probability']) }}
{% endmacro %}

{# No rows of the result `what`. The classes are those of `model`, or else the column `label` of `source`. `own` is SQL for a fold
   or a batch. A result with a row for each input row has the columns that `options` keep. #}
{% macro no_rows(what, model=none, source=none, options={}, label=none, own=none) -%}
{% set rowwise, columns = what in ('predict', 'predict_proba', 'explain', 'cross_predict'), nbsql.asked_columns(what, model, options) -%}
{% set prefix, selected = (options.get('prefix') or '') if rowwise else '', [] -%}
{% set types = {'': nbsql.as_real('NULL'), 'text': nbsql.as_text('NULL'), 'int': 'CAST(NULL AS INT)', 'date': 'CAST(NULL AS DATE)', 'boolean': 'CAST(NULL AS BOOLEAN)',
    'own': own, 'list': nbsql.no_texts(),
    'segment': options.get('segment') and nbsql.cell(nbsql.column(source, options.segment, 'named as segment')),
    'class': 'nbsql_classes.class_label' if model else nbsql.cell(nbsql.column(source, label, 'named as label'))} -%}
{% set kept = nbsql.kept({'source': source, 'keep': options.get('keep'), 'prefix': prefix}, []).names if rowwise else [] -%}
{% if kept %}{% do selected.append(nbsql.named_cells(source, kept)) %}{% endif -%}
{% for column in ['batch:own'] * (what == 'model' and own is not none) + columns -%}
    {% set name, _, type = column.rpartition(':') if ':' in column else [column, '', ''] -%}
    {% if nbsql.caseless_name(prefix ~ name) not in nbsql.each(kept, nbsql.caseless_name) %}{% do selected.append(types[type] ~ ' AS ' ~ nbsql.identifier(prefix ~ name)) -%}
    {% elif type != 'own' %}{{ nbsql.refuse(nbsql.clash(prefix ~ name)) }}{% endif -%}
{% endfor -%}
SELECT {{ selected | join(', ') }}
FROM {{ source.sql if source else '(SELECT 1 AS one)' }} AS nbsql_source{% if model %} CROSS JOIN {{ nbsql.model_rows(model) }} AS nbsql_classes{% endif %}
WHERE false
{%- endmacro %}
