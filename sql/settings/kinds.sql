{# The files of sql/kinds. They are listed here because dbt 2.0 cannot list a package's macros. #}
{% macro kind_names() %}
    {{ return(['bernoulli', 'binned', 'categorical', 'complement', 'gaussian', 'grid', 'interaction', 'multinomial', 'poisson', 'presence', 'projection']) }}
{% endmacro %}

{# Each kind has a macro <name>__kind that returns what it reads, and how it differs from the defaults below.
     reads     category, bin, number, tokens, or members (other features)
     formula   the kind whose <name>__terms it uses, if not its own
     amount    for tokens: count, or presence to count each once in a document
     absences  for tokens: the terms have a column `absence`, for each token that a document lacks
     sloped    for a number: the terms' slope is not always 0
     curved    for a number: the terms' curve is not always 0
     lowest    for a number: one below this is an error
     prior     false if a model of this kind alone leaves the prior out
     offered   false if it needs settings that only `tune` makes, so that `kinds` cannot name it #}
{% macro kinds() %}
    {% set found = [] %}
    {% for name in nbsql.kind_names() %}
        {% do found.append(dict({'name': name, 'formula': name, 'amount': 'count', 'absences': false, 'sloped': false, 'curved': false,
            'lowest': none, 'prior': true, 'offered': true}, **nbsql[name ~ '__kind']())) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}

{# The names of the offered kinds that read one of `reads`. #}
{% macro kinds_that_read(reads) %}{{ return(nbsql.kinds() | selectattr('offered') | selectattr('reads', 'in', reads) | map(attribute='name') | list) }}{% endmacro %}

{# Those that use the prior, for an IN list. #}
{% macro prior_kinds() %}{{ nbsql.literals(nbsql.kinds() | selectattr('prior') | map(attribute='name')) }}{% endmacro %}

{# The kinds, to follow FROM: kind, reads and, if `whole`, the other fields that a feature takes from its kind. #}
{% macro kinds_table(whole=true) -%}
(VALUES{% for kind in nbsql.kinds() %}
            ('{{ kind.name }}', '{{ kind.reads }}'{% if whole %}, '{{ kind.formula }}', '{{ kind.amount }}', {{ kind.absences }}, {{ kind.sloped }}, {{ kind.curved }}, {{
                'NULL' if kind.lowest is none else nbsql.real(kind.lowest) }}{% endif %}){{ ',' if not loop.last else '' }}
        {%- endfor %}
        ) AS nbsql_kind(kind, reads{{ ', formula, amount, absences, sloped, curved, lowest' if whole else '' }})
{%- endmacro %}

{# `columns` of the terms that each of `kinds` makes of its rows in `relation`. #}
{% macro by_formula(kinds, relation, columns) -%}
{% set formulas = kinds | groupby('formula') -%}
{% for formula, alike in formulas -%}
{% set own = '(SELECT * FROM ' ~ relation ~ ' WHERE kind IN (' ~ nbsql.literals(alike | map(attribute='name')) ~ ')) AS nbsql_own_kind' -%}
SELECT {{ columns }}{% if kinds | selectattr('absences') | list %}, times, {{ '' if alike[0].absences else nbsql.as_real('NULL') ~ ' AS ' }}absence{% endif %} FROM (
        {{ nbsql[formula ~ '__terms'](own if formulas | length > 1 else relation) }}
    ) AS nbsql_{{ formula }}{{ '\n    UNION ALL\n    ' if not loop.last else '' }}
{%- endfor %}
{%- endmacro %}
