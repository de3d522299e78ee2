{# What the dbt macros look up in the warehouse. Everything else is rendered from what these find. #}

{# False while dbt parses, and while it compiles a project whose relations are not built yet. #}
{% macro ready(relations) %}
    {% if not execute %}{{ return(false) }}{% endif %}
    {% for relation in relations if relation is not none and relation is not string %}
        {% if relation.is_cte %}{{ nbsql.refuse('nbsql must look up the columns of ' ~ relation.identifier ~ ', so it cannot be ephemeral. Make it a view.') }}{% endif %}
        {% if flags.WHICH in ('compile', 'generate') and load_relation(relation) is none %}{{ return(false) }}{% endif %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}

{% macro placeholder() %}SELECT 1 AS nbsql_relations_are_not_built_yet{% endmacro %}

{# The rows of a query that gives (part, feature, value, n), once its problem is raised and its warnings are given. #}
{% macro fetched(query) %}
    {% set rows = [] %}
    {% for row in run_query(query).rows %}{% do rows.append(dict(row.dict(), feature=row['feature'] or '', value=row['value'] or '')) %}{% endfor %}
    {% for row in rows if row.part == 'problem' %}{{ nbsql.refuse(row.value) }}{% endfor %}
    {% for row in rows if row.part == 'warning' %}{% do exceptions.warn('nbsql: ' ~ row.value) %}{% endfor %}
    {{ return(rows) }}
{% endmacro %}

{% macro found_source(relation, where=none) %}
    {% set pairs = [] %}
    {% for row in run_query(nbsql.column_listing(relation)).rows %}{% do pairs.append(row[:2]) %}{% endfor %}
    {{ return({'sql': '(SELECT * FROM ' ~ relation ~ ('\n        WHERE ' ~ where ~ '\n    )' if where else ')'), 'columns': nbsql.describe(pairs),
        'row_id': none, 'random': false, 'categories': [], 'as_typed': {}}) }}
{% endmacro %}

{# A model's rows, without any batch column. #}
{% macro model_rows(model) %}(SELECT {{ nbsql.model_columns() }} FROM {{ model }}){% endmacro %}

{# The rows of an outline (see sql/settings/outline.sql), sorted into what Python's class Outline has. #}
{% macro outline_of(rows) %}
    {% set parts, features, heads, types, words, digests = dict(rows | groupby('part')), {}, [], {}, {}, {} %}
    {% set edges, cuts = dict(parts.get('edge', []) | groupby('feature', case_sensitive=true)), dict(parts.get('cut', []) | groupby('feature', case_sensitive=true)) %}
    {% for row in parts.kind %}
        {% do features.update({row.feature: dict(row, name=row.feature, column=row.column_name, i=row.i | int, shortest=row.shortest | int, ngrams=row.ngrams | int,
            edges=edges.get(row.feature, []) | map(attribute='n') | list, members=[])}) %}
    {% endfor %}
    {% for row in parts.get('member', []) %}{% do features[row.feature].members.append(features[row.value]) %}{% endfor %}
    {% for f in features.values() if f.heads %}{% do heads.append(dict(f, edges=cuts[f.name] | map(attribute='n') | list) if f.name in cuts else f) %}{% endfor %}
    {% for row in parts.type %}{% do types.update({row.feature: row.value}) %}{% endfor %}
    {% for row in parts.get('digest', []) %}{% do digests.update({row.feature: row.value}) %}{% endfor %}
    {% for row in parts.get('true', []) + parts.get('false', []) %}{% do words.setdefault(row.feature, {}).update({row.part: row.value}) %}{% endfor %}
    {{ return({
        'settings': rows | selectattr('part', 'in', nbsql.setting_ranges()) | list, 'features': features.values() | list, 'folded': nbsql.with_members(heads),
        'label': parts.label[0].value, 'weight_column': parts.weight_column[0].value if 'weight_column' in parts else none,
        'by': parts.get('by', []) | map(attribute='value') | list, 'classes': parts.get('class', []) | map(attribute='value') | list,
        'types': types, 'words': words, 'digests': digests, 'exact': rows[0].exact, 'rounded': rows[0].rounded, 'size': parts.get('size', []) | sum(attribute='n'),
    }) }}
{% endmacro %}

{% macro found_outline(models, may_be_empty=false, for_settings=false, priors=none) %}
    {% set parts = [] %}
    {% for model in models %}
        {% if nbsql.model_columns().split(', ') | reject('in', nbsql.found_source(model).columns) | list %}
            {{ nbsql.refuse(model ~ " is not an nbsql model: it lacks a model's columns.") }}
        {% endif %}
        {% do parts.append(nbsql.model_rows(model)) %}
    {% endfor %}
    {% set ctes = nbsql.model_from('(' ~ nbsql.stacked(parts) ~ ')', priors) %}
    {{ return(nbsql.outline_of(nbsql.fetched(nbsql.model_outline('nbsql_model', may_be_empty, for_settings=for_settings, digests=true, ctes=ctes)))) }}
{% endmacro %}

{# dbt returns rows in no order, so its macros take every option but `ordered`. #}
{% macro check_names(verb, given, others=[]) %}
    {% set known = nbsql.verbs()[verb] | reject('eq', 'ordered') | list + others %}
    {% for name in given if name not in known %}{{ nbsql.refuse('nbsql.' ~ verb ~ ' has no option "' ~ name ~ '".' ~ nbsql.nearest(name, known)) }}{% endfor %}
{% endmacro %}

{# Suggests the candidate that shares most pairs of letters with the name. Python has difflib in its place. #}
{% macro nearest(name, candidates) -%}
    {%- set best = {'score': 0.3, 'name': none} -%}
    {%- set padded = ' ' ~ name | lower ~ ' ' -%}
    {%- for candidate in candidates -%}
        {%- set shared = [] -%}
        {%- for i in range(padded | length - 1) if padded[i:i + 2] in ' ' ~ candidate | lower ~ ' ' %}{% do shared.append(i) %}{% endfor -%}
        {%- set score = 2 * shared | length / (padded | length + candidate | length) -%}
        {%- if score > best.score %}{% do best.update({'score': score, 'name': candidate}) %}{% endif -%}
    {%- endfor -%}
    {%- if best.name is not none %} Did you mean "{{ best.name }}"?{% endif -%}
{%- endmacro %}

{# The query that counts `source`. `base` is a model to reuse, and `outline` its outline; or none. #}
{% macro counting(source, options, base, outline, batch=none) %}
    {# In two queries, since Spark would plan the settling anew for each use of the settings. #}
    {% set settings = nbsql.fetched(nbsql.settle_query(source, options, base, outlined=false)) | rejectattr('part', 'eq', 'warning') | list %}
    {% set rows = nbsql.fetched('WITH ' ~ nbsql.readings(nbsql.settings_table(settings)) ~ nbsql.outline()) %}
    {% set words = outline.words if base else {} %}
    {% for query in nbsql.surveys(source, dict(nbsql.outline_of(rows), words=words), options.get('bins'), base is not none) %}{% do rows.extend(nbsql.fetched(query)) %}{% endfor %}
    {{ return(nbsql.count(source, dict(nbsql.outline_of(rows), words=words), batch)) }}
{% endmacro %}

{# The model, guarded, and a query that counts rows as it would: the two sides of an update or a forget. #}
{% macro recounting(model, source, where, may_be_empty) %}
    {% set outline = nbsql.found_outline([model], may_be_empty) %}
    {{ return([nbsql.still_read_as(nbsql.model_rows(model), outline), '(' ~ nbsql.counting(nbsql.found_source(source, where), {'label': outline.label}, model, outline) ~ ')']) }}
{% endmacro %}

{% macro found_choices(verb, model, options) %}
    {{ return(nbsql.fetched(nbsql.choices_query(model, verb, options)) if options | reject('eq', 'keep') | list else []) }}
{% endmacro %}

{# A job for the macros of sql/score/queries.sql. The query reads the model table when it runs. #}
{% macro found_job(verb, model, source, options) %}
    {% do nbsql.check_names(verb, options) %}
    {% set outline, rows = nbsql.found_outline([model]), nbsql.found_source(source) %}
    {% set choices = nbsql.found_choices(verb, model, options) %}
    {% set priors = choices | selectattr('part', 'in', ['prior', 'priors']) | list %}
    {% set outline = nbsql.found_outline([model], priors=priors) if priors else outline %}
    {% set wide = verb != 'explain' and nbsql.fits_wide(outline) %}
    {{ return({
        'source': rows, 'outline': outline, 'wide': wide, 'hopeful': nbsql.vectorised(), 'ordered': false, 'group': none, 'stored': true,
        'tables': (nbsql.staged_tables if nbsql.stages() else nbsql.tables_from)(nbsql.model_rows(model), rows, outline, wide, verb != 'explain', priors),
        'keep': options.get('keep'), 'prefix': options.get('prefix') or '',
        'costs': choices | selectattr('part', 'eq', 'cost') | list, 'positive': choices | selectattr('part', 'eq', 'positive') | sum(attribute='n') | int,
    }) }}
{% endmacro %}

{% macro measured(verb, what, model, source, options) -%}
{% if nbsql.ready_to_score(model, source) -%}
{{ nbsql.measure_query(nbsql.found_job(verb, model, source, options), what, options.get('bins') or 10) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}

{% macro inspected(verb, model, options={}) -%}
{% if nbsql.ready([model]) -%}
{% do nbsql.found_outline([model]) %}{% do nbsql.found_choices(verb, model, options) -%}
{{ nbsql.inspect_query(nbsql.model_rows(model), verb, options.get('top') | int(10)) }}
{%- else %}{{ nbsql.placeholder() }}{% endif %}
{%- endmacro %}
