{# The query of cross_validate or cross_predict. #}
{% macro across_folds(verb, source, label, where, given) -%}
{% do nbsql.check_names(verb, given, ['label', 'where']) -%}
{% set relations = [source, given.get('settings')] -%}
{% if not nbsql.ready_to_score(relations) %}{{ nbsql.placeholder() }}
{%- else -%}
    {% set rows, folds, options = nbsql.counted_source(source, where), given.get('folds') or 5, dict(given, label=label) -%}
    {% set column = nbsql.column(rows, folds, 'named as folds') if folds is string else none -%}
    {% set options = dict(options, folds=none, fold_column=folds) if column else options -%}
    {% set fold = nbsql.readable(column, column.family) if column else nbsql.dealt_fold() -%}
    {% if nbsql.emptied(relations) %}{{ nbsql.no_counts(verb, rows, options, fold.sql if column else 'CAST(NULL AS INT)') }}
    {%- else -%}
        {% set outline = nbsql.training_outline(rows, options) -%}
        {% set recorded = options.get('settings') is not none and nbsql.fetched(nbsql.search_options_query(outline.settings, options)) -%}
        {% if recorded and target.type == 'duckdb' and nbsql.skips_fitting() %}{{ nbsql.unfitted() }}
        {%- else -%}
            {% set dealt = rows if column else dict(rows, sql=nbsql.dealt_source(rows, options, false)) -%}
            {% do nbsql.must_be_steady(dealt, outline, nbsql.asked, fold) -%}
            {% set batch, forward = nbsql.fold_batch(fold, options), given.get('split_time') is not none -%}
            {% set outline, searches = nbsql.searched_within_folds(rows, dealt, outline, options, batch, recorded) -%}
            {% set by_fold = nbsql.staged_rows('nbsql_by_fold', nbsql.count(dealt, outline, batch)) -%}
            {% set held_out = nbsql.staged_rows('nbsql_held_out', nbsql.held_out_models(by_fold, forward, outline.decay is not none, searches, nbsql.stage)) -%}
            {% set own = {} -%}
            {% for name in ['positive', 'keep', 'prefix'] if name in given %}{% do own.update({name: given[name]}) %}{% endfor -%}
            {% set job = dict(nbsql.found_job('evaluate' if verb == 'cross_validate' else 'predict', held_out, dealt, own),
                group=nbsql.fold_group(nbsql.key(fold), nbsql.group_key(rows, outline))) -%}
{{ nbsql.validation_query(job, fold, given.get('period')) if verb == 'cross_validate' else nbsql.cross_predict_query(job, fold) }}
        {%- endif -%}
    {%- endif -%}
{% endif %}
{%- endmacro %}

{# The outline to count the `dealt` rows with, and SQL for nbsql.fold_searches or none (see sql/tune/within_folds.sql). `asked` is
   the outline that the options ask for, and `recorded` are the rows of nbsql.search_options, if it was tuned. #}
{% macro searched_within_folds(source, dealt, asked, given, batch, recorded) %}
    {% if not recorded %}{{ return([asked, none]) }}{% endif %}
    {% set options = nbsql.options_within_fold(recorded, source, given, asked) %}
    {% if target.type != 'duckdb' %}{{ return([nbsql.without_search(source, asked, options), none]) }}{% endif %}
    {% set batches = '(' ~ nbsql.distinct_batches(dealt, batch) ~ ')' %}
    {% set searches, found = nbsql.asked(nbsql.fold_searches(batches, given.get('split_time') is not none)), {} %}
    {% set textbook = nbsql.textbook_to_tune(source, options) %}
    {% for prefix, rows in nbsql.searched_rows(dealt, batch, searches).items() %}
        {% do found.update({prefix: nbsql.fetched(nbsql.tuning_query(dict(dealt, sql=rows), options, textbook))}) %}
    {% endfor %}
    {% if not found %}{{ return([asked, none]) }}{% endif %}
    {% set settings = nbsql.settings_of_searches_query(found, asked.settings) %}
    {{ return([nbsql.outline_of(nbsql.fetched(nbsql.outline_query(settings))), nbsql.searches_table(searches)]) }}
{% endmacro %}

{# The search needs DuckDB. On another engine, tuned settings are kept if the rows are too many for them to have memorised: 50 for each
   number that saw the labels. Otherwise only the textbook model can be measured fairly. #}
{% macro without_search(source, asked, options) %}
    {% set fitted = asked.settings | selectattr('part', 'in', ['kind', 'bias', 'loading', 'level', 'band', 'adjustment']) | list | length %}
    {% set way_out = ' To tune again without each fold, run nbsql cross-validate from Python or the command line.' %}
    {% if asked.rows >= 50 * fitted %}
        {% do exceptions.warn('nbsql: dbt cannot tune on ' ~ target.type ~ ', so every fold keeps the tuned weights.' ~ way_out) %}
        {{ return(asked) }}
    {% endif %}
    {% do exceptions.warn('nbsql: dbt cannot tune on ' ~ target.type ~ ', and the tuned weights may have memorised so few rows. These are the results of the textbook model.' ~ way_out) %}
    {% set kinds = {} %}
    {% for feature in asked.features if feature.reads == 'tokens' and feature.column in options.features %}{% do kinds.update({feature.column: 'multinomial'}) %}{% endfor %}
    {% set priors = asked.settings | selectattr('part', 'in', ['prior', 'priors']) | list %}
    {% set textbook = nbsql.textbook_to_tune(source, dict(options, kinds=dict(kinds, **options.get('kinds', {})))) %}
    {{ return(nbsql.surveyed(source, textbook + priors, options.get('bins'))) }}
{% endmacro %}
