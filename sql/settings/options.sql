{# The options of every front, and their checks. A front hands them over as the relation nbsql_given, with a row for
   each item of each option that was given:
     name        the option
     shape       text, scalar (a number, say), list, map, or table (a map of maps)
     place       the item's position, from 1; an empty list or map has one row, with place 0
     key1, key2  its keys in a map or a table
     value       the item as text
     number      the same as a number, if it is one #}

{% macro limits() %}{{ return({'classes': 10000, 'features': 5000, 'dimensions': 4096, 'bins': 1000, 'ngrams': 8, 'points': 1.0e+16}) }}{% endmacro %}

{# Each verb's options, in the order of its SQL macro's parameters. #}
{% macro verbs() %}
    {% set rows, decision = ['priors', 'keep', 'prefix', 'ordered'], ['costs', 'threshold', 'positive'] %}
    {% set features = ['features', 'exclude', 'kinds', 'alpha', 'prior_alpha', 'priors', 'var_smoothing', 'ngrams', 'token_pattern', 'bins', 'weight', 'by'] %}
    {% set decay = ['decay_by', 'half_life'] %}
    {% set validating = ['split_by', 'split_time', 'gap', 'period'] + decay %}
    {{ return({
        'train': features + ['settings', 'batch'] + decay, 'tune': features + ['seed'] + validating + ['plain', 'monotone'],
        'cross_validate': features + ['settings', 'folds', 'seed', 'positive'] + validating,
        'cross_predict': features + ['settings', 'folds', 'seed', 'keep', 'prefix', 'ordered'] + validating,
        'update': ['batch'], 'forget': ['batch'], 'merge': ['other'], 'recalibrate': [], 'override': [],
        'check': ['segment', 'per'], 'importance': ['top', 'per'], 'tables': [], 'scorecard': [], 'info': [],
        'predict': decision + rows + ['score', 'min_probability', 'reasons'], 'predict_proba': rows + ['top', 'wide'],
        'explain': ['top'] + rows + ['per', 'positive'], 'compile': rows + ['proba', 'wide'],
        'evaluate': decision + ['priors', 'per_class', 'min_probability', 'segment'], 'confusion_matrix': decision + ['priors'],
        'roc_curve': ['positive', 'priors'], 'calibration_curve': ['positive', 'priors', 'bins'], 'thresholds': ['positive', 'costs', 'priors', 'segment'],
    }) }}
{% endmacro %}

{# Each option's shapes, what it must be, and the range of its numbers. An option with no rule is never in nbsql_given. #}
{% macro option_rules(verb) %}
    {% set name, names = ['text', 'the name of a column'], ['text list', "a column's name or a list of names"] %}
    {% set smoothing, switch = nbsql.number_rule(0), ['scalar', 'true or false'] %}
    {{ return({
        'label': name, 'weight': names, 'by': names, 'features': names, 'exclude': names, 'split_by': name, 'split_time': name, 'fold_column': name, 'batch': name,
        'decay_by': name, 'half_life': ['text scalar', 'a number above 0', 1.0e-9, 1.0e+100],
        'gap': nbsql.number_rule(0), 'period': ['text', '"' ~ nbsql.periods()[:-1] | join('", "') ~ '" or "' ~ nbsql.periods()[-1] ~ '"'],
        'kinds': ['map', 'a mapping of column to kind'], 'monotone': ['map', 'a mapping of column to class'], 'plain': switch,
        'alpha': smoothing, 'prior_alpha': smoothing, 'var_smoothing': smoothing,
        'priors': ['map', '"uniform" or a mapping of class to probability', 0, 1],
        'ngrams': nbsql.number_rule(1, nbsql.limits().ngrams, true),
        'token_pattern': ['text', 'a regular expression'],
        'bins': nbsql.number_rule(1, 1000000000, true) if verb == 'calibration_curve' else nbsql.number_rule(2, nbsql.limits().bins, true),
        'seed': nbsql.number_rule(0, 2 ** 63 - 1, true), 'folds': nbsql.number_rule(2, 1000, true),
        'costs': ['table', 'a mapping of each actual class to a mapping of predicted class to cost', -1.0e+15, 1.0e+15],
        'threshold': nbsql.number_rule(0, 1), 'positive': ['text scalar', 'a class'],
        'top': nbsql.number_rule(0 if verb == 'importance' else 1, whole=true),
        'prefix': ['text', 'text'], 'segment': name, 'per': ['text', '"feature" or "column"'],
        'wide': switch, 'per_class': switch, 'ordered': switch, 'proba': switch, 'within_fold': switch,
        'score': ['text scalar', 'a class'], 'min_probability': nbsql.number_rule(0, 1), 'reasons': nbsql.number_rule(1, 1000, true),
    }) }}
{% endmacro %}

{% macro number_rule(low, high=1.0e+100, whole=false) %}
    {% set range = 'from ' ~ low ~ ' to ' ~ high if high < 1.0e+100 else 'of ' ~ low ~ ' or more' %}
    {{ return(['text scalar', ('a whole number ' if whole else 'a number ') ~ range, low, high, whole]) }}
{% endmacro %}

{# nbsql_given, from the options of Python or dbt. #}
{% macro given(options) -%}
nbsql_given AS (
    SELECT * FROM (VALUES ('', '', 0, {{ nbsql.as_text('NULL') }}, {{ nbsql.as_text('NULL') }}, '', {{ nbsql.as_real('NULL') }})
    {%- set rules = nbsql.option_rules('') %}
    {%- for name, value in options.items() if value is not none and name in rules %}
        {%- if value is string or value is not iterable %}{{ nbsql.given_item(name, 'text' if value is string else 'scalar', 1, value) }}
        {%- elif value | length == 0 %}{{ nbsql.given_item(name, rules[name][0] if value is mapping else 'list', 0, value) }}
        {%- elif value is not mapping %}{% for item in value %}{{ nbsql.given_item(name, 'list', loop.index, item) }}{% endfor %}
        {%- else %}{% for key1, row in value.items() %}
            {%- if row is not mapping %}{{ nbsql.given_item(name, 'map', loop.index, row, key1) }}
            {%- else %}{% for key2, item in row.items() %}{{ nbsql.given_item(name, 'table', loop.index, item, key1, key2) }}{% endfor %}{% endif %}
        {%- endfor %}{% endif %}
    {%- endfor %}
    ) AS nbsql_values(name, shape, place, key1, key2, value, number)
)
{%- endmacro %}

{% macro given_item(name, shape, place, value, key1=none, key2=none) %},
        ('{{ name }}', '{{ shape }}', {{ place }}{% for item in [key1, key2, value] %}, {{
            'NULL' if item is none else nbsql.literal(item | lower if item is boolean else item | int if item is float and item | abs < 1.0e+20 and item % 1 == 0 else item)
        }}{% endfor %}, {{ nbsql.real(value) if value is number and value is not boolean and value | abs < 1.0e+300 else 'NULL' }})
{%- endmacro %}

{# A number among the options. It has yet to be checked. #}
{% macro given_number(name) %}(SELECT max(number) FROM nbsql_given WHERE name = '{{ name }}'){% endmacro %}
{% macro is_given(name) %}EXISTS (FROM nbsql_given WHERE name = '{{ name }}'){% endmacro %}

{# Faults (see nbsql.first_fault) in the shapes and numbers of a verb's options, of which `names` may be given. #}
{% macro option_faults(verb, names) -%}
SELECT 1 AS place, g.name || ' must be ' || r.wanted || ', not ' || CASE WHEN g.shape = 'list' AND position('list' IN r.shapes) = 0 THEN 'a list' ELSE coalesce(g.value, 'empty') END || '.' AS message, '' AS among, '' AS name
    FROM nbsql_given AS g JOIN (VALUES
    {%- for name, rule in nbsql.option_rules(verb).items() if name in names %}
        ('{{ name }}', '{{ rule[0] }}', {{ nbsql.literal(rule[1]) }}{% for i in [2, 3] %}, {{ nbsql.real(rule[i]) if rule[i] is defined else nbsql.as_real('NULL') }}{% endfor %}, {{
            rule[4] | default(false) }}){{ ',' if not loop.last else '' }}
    {%- endfor %}
    ) AS r(name, shapes, wanted, low, high, whole) ON r.name = g.name
    WHERE NOT (g.name = 'priors' AND g.shape = 'text' AND g.value = 'uniform') AND (position(g.shape IN r.shapes) = 0 OR g.place > 0 AND (g.value IS NULL AND g.name <> 'kinds'
        OR g.name = 'per' AND g.value NOT IN ('feature', 'column') OR g.name = 'period' AND lower(g.value) NOT IN ({{ nbsql.literals(nbsql.periods()) }})
        OR r.wanted = 'true or false' AND g.value NOT IN ('true', 'false', '1', '0')
        OR r.low IS NOT NULL AND NOT coalesce(g.number BETWEEN r.low AND r.high AND (NOT r.whole OR g.number = floor(g.number)), false)))
    {%- if 'priors' in names %}
    UNION ALL
    SELECT 2, 'priors must add up to 1, not ' || {{ nbsql.short_number('total') }} || '.', '', ''
    FROM (SELECT sum(coalesce(number, 0)) AS total FROM nbsql_given WHERE name = 'priors' AND shape = 'map') AS nbsql_sum WHERE abs(total - 1) > 1e-6
    {%- endif %}
{%- endmacro %}

{# The key of a class that the user has written as `text`. `family` is SQL for the label's, and `decimal` for whether
   every digit of it counts. #}
{% macro named_class(text, family, decimal) -%}
CASE WHEN {{ family }} = 'number' AND {{ nbsql.substitute(text, '^[-+]?([0-9]+[.]?|[.][0-9])[0-9]*([eE][-+]?[0-9]+)?$', '') }} <> {{ text }}
            THEN {{ nbsql.exact_key(text, nbsql.as_real(text), nbsql.choose(decimal, nbsql.long_digits('DECIMAL'), nbsql.long_digits('text'))) }}
        WHEN {{ family }} = 'time' AND {{ nbsql.substitute(text, '^[0-9]{4}-[0-9]{2}-[0-9]{2}', '') }} <> {{ text }}
            THEN {{ nbsql.key({'sql': text, 'type': 'text', 'wanted': 'time'}) }}
        WHEN {{ family }} = 'boolean' AND lower({{ text }}) IN ({{ nbsql.true_words() }}, {{ nbsql.false_words() }}) THEN {{ nbsql.boolean_key(text) }}
        ELSE {{ nbsql.nfc(text) }} END
{%- endmacro %}
