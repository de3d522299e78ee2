{# From a user's options to a model's settings: rows of [part, feature, value, n]. docs/model.md lists the parts. #}

{% macro limits() %}{{ return({'classes': 10000, 'features': 5000, 'bins': 1000, 'ngrams': 8}) }}{% endmacro %}
{% macro token_kinds() %}{{ return(['multinomial', 'presence', 'bernoulli', 'complement']) }}{% endmacro %}

{# Kind: the families of type that it accepts. #}
{% macro kinds() %}{{ return({
    'categorical': ['text', 'boolean', 'number', 'time'],
    'gaussian': ['number', 'time', 'boolean', 'text'],
    'binned': ['number', 'time', 'boolean', 'text'],
    'multinomial': ['text', 'list', 'map'],
    'presence': ['text', 'list', 'map'],
    'bernoulli': ['text', 'list', 'map'],
    'complement': ['text', 'list', 'map'],
}) }}{% endmacro %}

{% macro default_kinds() %}{{ return({
    'text': 'categorical', 'boolean': 'categorical', 'number': 'gaussian', 'time': 'gaussian',
    'list': 'multinomial', 'map': 'multinomial',
}) }}{% endmacro %}

{% macro smoothing_defaults() %}{{ return({'alpha': 1, 'prior_alpha': 0, 'var_smoothing': 1.0e-9}) }}{% endmacro %}

{% macro number_rule(name, low, high=1.0e+100, whole=false) -%}
{{ name }} must be a {{ 'whole ' if whole else '' }}number {{ 'from ' ~ low ~ ' to ' ~ high if high < 1.0e+100 else 'of ' ~ low ~ ' or more' }}
{%- endmacro %}

{% macro check_number(name, value, low, high=1.0e+100, whole=false) %}
    {% if value is not number or value is boolean or not low <= value <= high or (whole and value != value | int) %}
        {{ nbsql.refuse(nbsql.number_rule(name, low, high, whole) ~ ', not ' ~ value ~ '.') }}
    {% endif %}
{% endmacro %}

{# The key of a class that the user names, as nbsql.key would spell it. `family` is the label's. #}
{% macro class_key(value, family) %}
    {% set text = value | lower if value is boolean else value | string %}
    {% set x = text | float(none) if family == 'number' or value is float else none %}
    {% if x is none or x != x %}{{ return(text.removesuffix(' 00:00:00')) }}{% endif %}
    {% set ordinary, plain = 1.0e-6 <= x | abs < 1.0e+20, 'e' not in text | lower %}
    {% if not ordinary and not (plain and (x | abs > 1 or text.strip('-0.') | length > 17)) %}
        {{ return((x | string).replace('e+', 'e').replace('e-0', 'e-') if x else '0') }}
    {% endif %}
    {% set digits = text if plain else '%.18f' | format(x) %}
    {{ return(digits.rstrip('0').rstrip('.') if '.' in digits else digits) }}
{% endmacro %}

{% macro prior_settings(priors, family) %}
    {% if priors == 'uniform' %}{{ return([['priors', '', 'uniform', none]]) }}{% endif %}
    {% if priors is not mapping %}{{ nbsql.refuse('priors must be "uniform" or a mapping of class to probability.') }}{% endif %}
    {% set rows = [] %}
    {% for class, probability in priors.items() %}
        {% do nbsql.check_number('The prior of "' ~ class ~ '"', probability, 0, 1) %}
        {% do rows.append(['prior', '', nbsql.class_key(class, family), probability]) %}
    {% endfor %}
    {% set total = priors.values() | sum %}
    {% if (total - 1) | abs > 1.0e-6 %}{{ nbsql.refuse('priors must add up to 1, not ' ~ total ~ '.') }}{% endif %}
    {{ return(rows) }}
{% endmacro %}

{# The settings of a new model. `base` holds those of settings=: its features stay, and other options override it. #}
{% macro define(source, label, options, base=none) %}
    {% set given = {} %}
    {% for name, value in options.items() if value is not none %}{% do given.update({name: value}) %}{% endfor %}
    {% for name, low in [['ngrams', 1], ['bins', 2]] if name in given %}
        {% do nbsql.check_number(name, given[name], low, nbsql.limits()[name], whole=true) %}
    {% endfor %}

    {% set fresh = [['format', '', 'rounded' if nbsql.has_rounded_keys(base or []) else '', nbsql.format_version()]] %}
    {% for name, default in nbsql.smoothing_defaults().items() if name in given or base is none %}
        {% do nbsql.check_number(name, given.get(name, default), 0) %}
        {% do fresh.append([name, '', '', given.get(name, default)]) %}
    {% endfor %}

    {# A column that the base model knows keeps that spelling and type, so that shards have equal settings. #}
    {% set known = {} %}
    {% for row in base or [] if row[0] == 'type' %}{% do known.update({row[1] | lower: [row[1], row[2]]}) %}{% endfor %}
    {% set roles = {} %}
    {% for part, role, names in [['label', 'label', [label]], ['weight_column', 'weight', nbsql.listed(given.get('weight'))], ['by', 'by', nbsql.listed(given.get('by'))]] %}
        {% for name in names %}
            {% set column = nbsql.column(source, name, 'named as ' ~ role) %}
            {% set name, family = known.get(name | lower, [column.name, 'number' if role == 'weight' else nbsql.families()[column.type]]) %}
            {% if family in ('list', 'map', 'unusable') %}{{ nbsql.refuse('Column "' ~ name ~ '" is ' ~ column.declared | upper ~ ' and cannot serve as ' ~ role ~ '.') }}{% endif %}
            {% if name | lower in roles %}{{ nbsql.refuse('Column "' ~ name ~ '" is named as both ' ~ roles[name | lower] ~ ' and ' ~ role ~ '.') }}{% endif %}
            {% do roles.update({name | lower: role}) %}
            {% do fresh.append([part, '', name, loop.index if part == 'by' else none]) %}
            {% do known.update({name | lower: [name, family]}) %}
        {% endfor %}
    {% endfor %}

    {% if 'priors' in given %}{% do fresh.extend(nbsql.prior_settings(given.priors, known[label | lower][1])) %}{% endif %}

    {% set rows = fresh[:] %}
    {% if base is none %}
        {% do rows.extend(nbsql.feature_settings(source, given, roles, known)) %}
    {% else %}
        {% do nbsql.check_reuse(base, given, roles) %}
        {% set replaced = fresh | map('first') | list + ['type'] + (['prior', 'priors'] if 'priors' in given else []) + (['by'] if 'by' in given else []) %}
        {% for row in base if row[0] not in replaced %}{% do rows.append(row) %}{% endfor %}
    {% endif %}
    {% set used = [] %}
    {% for row in rows if row[0] in ('label', 'weight_column', 'by', 'column') %}{% do used.append(row[2] | lower) %}{% endfor %}
    {% for name in used | unique %}{% do rows.append(['type', known[name][0], known[name][1], none]) %}{% endfor %}
    {{ return(rows) }}
{% endmacro %}

{# One feature for each chosen column. Adds the columns' types to `known`. #}
{% macro feature_settings(source, given, roles, known) %}
    {% set chosen = {} %}
    {% for name in nbsql.listed(given.get('features')) %}
        {% if name | lower in roles %}{{ nbsql.refuse('Column "' ~ name ~ '" is named as both ' ~ roles[name | lower] ~ ' and a feature.') }}{% endif %}
        {% do chosen.update({name | lower: nbsql.column(source, name, 'named in features')}) %}
    {% endfor %}
    {% if 'features' not in given %}
        {#- pandas writes a frame's row numbers to Parquet under this name. In data sorted by class, they give it away. #}
        {% for name, column in source.columns.items() if name not in roles and not name.startswith('__index_level_') %}{% do chosen.update({name: column}) %}{% endfor %}
    {% endif %}
    {% for name in nbsql.listed(given.get('exclude')) %}{% do chosen.pop(nbsql.column(source, name, 'named in exclude').name | lower, none) %}{% endfor %}
    {% if not chosen %}{{ nbsql.refuse('No feature columns are left to train on.') }}{% endif %}
    {% if chosen | length > nbsql.limits().features %}
        {{ nbsql.refuse(chosen | length ~ ' features are more than the limit of ' ~ nbsql.limits().features ~ '. Choose some with features or exclude.') }}
    {% endif %}

    {% set kinds = {} %}
    {% if given.get('kinds', {}) is not mapping %}{{ nbsql.refuse('kinds must map column names to kinds.') }}{% endif %}
    {#- The label may be called categorical: that tells a file's reader to keep it as text. #}
    {% for name, kind in given.get('kinds', {}).items() if name | lower not in roles or kind != 'categorical' %}
        {% if nbsql.column(source, name, 'named in kinds').name | lower not in chosen %}{{ nbsql.refuse('kinds names "' ~ name ~ '", which is not a feature.') }}{% endif %}
        {% if kind | lower not in nbsql.kinds() %}
            {{ nbsql.refuse('There is no kind "' ~ kind ~ '".' ~ nbsql.nearest(kind | string, nbsql.kinds() | list) ~ ' The kinds are ' ~ nbsql.kinds() | join(', ') ~ '.') }}
        {% endif %}
        {% do kinds.update({name | lower: kind | lower}) %}
    {% endfor %}

    {% set rows = [] %}
    {% for name, column in chosen.items() %}
        {% set family = nbsql.families()[column.type] %}
        {% set kind = kinds.get(name, 'categorical' if column.name in source.categories else nbsql.default_kinds().get(family)) %}
        {% if family not in nbsql.kinds().get(kind, []) %}
            {{ nbsql.refuse('Column "' ~ column.name ~ '" is ' ~ column.declared | upper ~ ' and cannot be ' ~ (kind or 'a feature') ~ '. Cast it, or name it in exclude.') }}
        {% endif %}
        {% do known.update({name: [column.name, 'number' if family == 'text' and kind in ('gaussian', 'binned') else family]}) %}
        {% do rows.extend([['kind', column.name, kind, none], ['column', column.name, column.name, none]]) %}
        {% if kind in nbsql.token_kinds() %}
            {% do rows.append(['ngrams', column.name, '', given.get('ngrams', 1)]) %}
            {% if 'token_pattern' in given %}{% do rows.append(['token_pattern', column.name, given.token_pattern, none]) %}{% endif %}
        {% endif %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}

{# Options that shape the features may be repeated beside settings=, but not contradict it. #}
{% macro check_reuse(base, given, roles) %}
    {% set features = nbsql.read_settings(base).features | selectattr('column') | list %}
    {% set columns = features | map(attribute='column') | map('lower') | list %}
    {% set tokens = features | selectattr('tokens') | list %}
    {% set clashes = [] %}
    {% for name in nbsql.listed(given.get('exclude')) + roles | list if name | lower in columns %}{% do clashes.append('"' ~ name ~ '" as a feature') %}{% endfor %}
    {% if 'features' in given and columns | reject('in', nbsql.listed(given.features) | map('lower') | list) | list %}{% do clashes.append('other features') %}{% endif %}
    {% for name, kind in given.get('kinds', {}).items() %}
        {% for feature in features if feature.column | lower == name | lower and feature.kind == kind | lower %}{% else %}
            {% do clashes.append('no ' ~ kind ~ ' feature "' ~ name ~ '"') %}
        {% endfor %}
    {% endfor %}
    {% for option in ['ngrams', 'token_pattern'] if option in given and tokens and given[option] not in tokens | map(attribute=option) | list %}
        {% do clashes.append('another ' ~ option) %}
    {% endfor %}
    {% if clashes %}{{ nbsql.refuse('The model given as settings has ' ~ clashes[0] ~ '. Drop that option, or train without settings.') }}{% endif %}
{% endmacro %}

{# Settings as rows of a model table, less the class column. #}
{% macro settings_table(rows) -%}
SELECT part, feature, value, {{ nbsql.as_real('n') }} AS n FROM (VALUES
    {%- for part, feature, value, n in rows %}
        ({{ nbsql.literal(part) }}, {{ nbsql.literal(feature) }}, {{ nbsql.literal(value) }}, {{ 'NULL' if n is none else nbsql.real(n) }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
    ) AS nbsql_values(part, feature, value, n)
{%- endmacro %}
