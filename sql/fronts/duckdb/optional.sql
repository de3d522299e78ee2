{# Most of a small call's time is planning, so a macro leaves out the steps that its arguments show to be needless. #}

{# `text`, which a call that has no such `need` replaces by `otherwise`. The marks are SQL comments, so the text also runs as it is. #}
{% macro optional(need, text, otherwise='') %}/* if {{ need }} */{{ text }}/* unless {{ need }}: {{ otherwise }} :{{ need }} */{% endmacro %}

{# The `body` of a macro, with the choice made at those marks. They must lie in the text for one query(), and not in another within it. #}
{% macro as_needed(body, needs) %}
    {% set chosen = [body] %}
    {% for need, condition in needs.items() %}
        {% do chosen.append(chosen.pop()
            | replace('/* if ' ~ need ~ ' */', "' || CASE WHEN " ~ condition ~ " THEN '")
            | replace('/* unless ' ~ need ~ ': ', "' ELSE '")
            | replace(' :' ~ need ~ ' */', "' END || '")) %}
    {% endfor %}
    {{ return(chosen[0]) }}
{% endmacro %}

{# SQL for whether a call has each need. It has any that is not listed. #}
{% macro needs(verb, a) %}
    {% set needs = {'costs': nbsql.any_given(a, ['costs', 'threshold'])} %}
    {% if 'source' in a %}{% do needs.update({'text_file': nbsql.is_text_file(a.source)}) %}{% endif %}
    {#- A file can be read twice, and so can the copy that keeps any other source's order. -#}
    {% if 'ordered' in a %}{% do needs.update({'narrowing': nbsql.is_path(a.source) ~ ' OR ' ~ a.ordered}) %}{% endif %}
    {% if verb != 'thresholds' %}{% do needs.update({'choices': nbsql.has_choices(verb, a)}) %}{% endif %}
    {% if verb == 'train' %}
        {% for need, options in {'decay': ['decay_by'], 'weights': ['weight', 'decay_by'], 'kinds': ['kinds'], 'groups': ['by', 'batch'], 'settings': []}.items() %}
            {% do needs.update({need: nbsql.any_given(a, options + ['settings'])}) %}
        {% endfor %}
    {% endif %}
    {{ return(needs) }}
{% endmacro %}

{% macro any_given(a, options) %}{% for name in options if name in a %}{{ a[name] }} IS NOT NULL OR {% endfor %}false{% endmacro %}

{# As in nbsql.choices_query, any text is a right prefix, and any boolean a right switch. #}
{% macro has_choices(verb, a) -%}
{% set plainly_right = {'prefix': 'VARCHAR', 'ordered': 'BOOLEAN', 'per_class': 'BOOLEAN'} -%}
{% for name, type in plainly_right.items() if name in a %}typeof({{ a[name] }}) <> '{{ type }}' OR {% endfor -%}
{{ nbsql.any_given(a, nbsql.option_rules(verb) | reject('in', plainly_right)) }}
{%- endmacro %}
