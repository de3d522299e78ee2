{# A spec is what rendering needs to know of a model: its settings, and from nbsql.outline its classes and size. #}

{% macro count_parts() %}{{ return(['class', 'count', 'moments', 'rows']) }}{% endmacro %}

{# The settings of one feature: name, and the value when the row is absent. #}
{% macro feature_texts() %}{{ return({
    'kind': none, 'column': none, 'token_pattern': none, 'reading': none, 'amount': none,
}) }}{% endmacro %}
{% macro feature_numbers() %}{{ return({'weight': 1, 'ngrams': 1, 'shortest': 1, 'missing': 0, 'focus': 0}) }}{% endmacro %}

{% macro read_settings(rows) %}
    {% set spec = {'label': none, 'weight_column': none, 'types': {}, 'words': {}, 'exact': false, 'size': 0, 'digests': {}, 'settings': []} %}
    {% set features, groups, classes = {}, [], [] %}
    {% set texts, numbers, token_kinds = nbsql.feature_texts(), nbsql.feature_numbers(), nbsql.token_kinds() %}
    {% for row in rows if row[0] == 'problem' %}{{ nbsql.refuse(row[2]) }}{% endfor %}
    {% for row in rows if row[0] == 'kind' %}
        {% do features.update({row[1]: dict(texts, name=row[1], edges=[], members=[], **numbers)}) %}
    {% endfor %}
    {% for row in rows %}
        {% set part, name, value, n = row[0], row[1] or '', row[2] or '', none if row[3] is none else row[3] | float %}
        {% if part == 'class' %}{% do classes.append([n, value]) %}
        {% elif part == 'size' %}{% do spec.update({part: n}) %}
        {% elif part == 'digest' %}{% do spec.digests.update({name: value}) %}
        {% elif part in ('true', 'false') %}{% do spec.words.setdefault(name, {}).update({part: value}) %}
        {% else %}
            {% do spec.settings.append([part, name, value, n]) %}
            {% if part in ('label', 'weight_column') %}{% do spec.update({part: value}) %}
            {% elif part == 'by' %}{% do groups.append([n, value]) %}
            {% elif part == 'type' %}{% do spec.types.update({name: value}) %}
            {% elif part in ('alpha', 'prior') and n == 0 %}{% do spec.update({'exact': true}) %}
            {% elif part == 'edge' %}{% do features[name].edges.append(n) %}
            {% elif part == 'member' %}{% do features[name].members.append([n, value]) %}
            {% elif part in texts %}{% do features[name].update({part: value}) %}
            {% elif part in numbers %}{% do features[name].update({part: n if part == 'weight' else n | int}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {% set ordered = features.values() | sort(attribute='name', case_sensitive=true) %}
    {% for feature in ordered %}
        {% do feature.edges.sort() %}
        {% set members = [] %}
        {% for position, name in feature.members | sort %}{% do members.append(features[name]) %}{% endfor %}
        {% do feature.update({
            'i': loop.index,
            'input': 'nbsql__v' ~ loop.index,
            'tokens': feature.kind in token_kinds,
            'discrete': feature.kind in ('categorical', 'binned', 'interaction'),
            'scored': feature.weight != 0,
            'amount': feature.amount or ('presence' if feature.kind in ('presence', 'bernoulli') else 'count'),
            'members': members,
        }) %}
    {% endfor %}
    {% do spec.update({
        'features': ordered,
        'rounded': nbsql.has_rounded_keys(spec.settings),
        'kinds': ordered | map(attribute='kind') | unique | list,
        'focused': ordered | selectattr('focus') | list | length > 0,
        'by': groups | sort | map('last') | list,
        'grouped': groups | length > 0,
        'classes': classes | sort | map('last') | list,
    }) %}
    {{ return(spec) }}
{% endmacro %}

{# The position (from 1) of a class that the user names. #}
{% macro class_position(spec, class, option) %}
    {% set key = class if class in spec.classes else nbsql.class_key(class, spec.types[spec.label]) %}
    {% if key not in spec.classes %}{{ nbsql.refuse(option ~ ' names "' ~ key ~ '", which is not a class of the model.' ~ nbsql.nearest(key, spec.classes)) }}{% endif %}
    {{ return(spec.classes.index(key) + 1) }}
{% endmacro %}

{# Whether the compiled plan suits this model. #}
{% macro compiles(spec) %}
    {% set limits, scored = nbsql.compiled_limits(), spec.features | selectattr('scored') | list %}
    {% set width = spec.classes | length * (2 if spec.exact else 1) %}
    {{ return(scored | rejectattr('kind', 'eq', 'gaussian') | list | length <= limits.joins
        and (scored | length + 1) * width <= limits.terms and spec.size * width <= limits.cells) }}
{% endmacro %}

{# Whether DuckDB would score so few rows by the general plan sooner than it could plan the compiled one. The figures
   are seconds, fitted to `benchmarks/scale.py plans`. A document is many observations, so text always compiles. #}
{% macro too_few_to_compile(spec, rows) %}
    {% set scored = spec.features | selectattr('scored') | list %}
    {% set terms = (scored | length + 1) * spec.classes | length %}
    {% set planning = [1.0e-4 * (scored | length) ** 2, 2.5e-3 * terms] | max %}
    {{ return(not scored | selectattr('tokens') | list and planning > [0.5, 1.2e-7 * rows * terms] | max) }}
{% endmacro %}
