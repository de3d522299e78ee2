{# How a text, a list or a map becomes rows of (value, amount). #}

{# A token column, ready to tokenise: NULL when missing. #}
{% macro document(column) -%}
{% if column.type == 'list' %}{{ nbsql.text_list(column.sql) }}
{%- elif column.type == 'map' %}{{ column.sql }}
{%- elif column.type == 'number' %}{{ nbsql.key(column) }}
{%- else %}{{ column.sql if column.type == 'text' else nbsql.as_text(column.sql) }}{% endif %}
{%- endmacro %}

{% macro folded(text) %}{{ nbsql.lower_case(nbsql.nfc(text)) }}{% endmacro %}

{# The words of a folded text, possibly with blanks among them. In ASCII it is twice as fast to blank out the
   punctuation and split on spaces as to match each word. #}
{% macro words(text) -%}
CASE WHEN {{ nbsql.is_ascii(text) }} THEN {{ nbsql.split(nbsql.substitute(text, '[^a-z0-9 ]+', ' '), ' ') }}
        ELSE {{ nbsql.matches(text, nbsql.literal(nbsql.token_regex())) }} END
{%- endmacro %}

{# The characters of the words, with one space between words and at each end. #}
{% macro characters(words) %}{{ nbsql.split("' ' || nullif(" ~ nbsql.joined(words) ~ ", '') || ' '", '') }}{% endmacro %}

{# What one token adds. `count` is its number in a map, else 1; `distinct` is the document's number of distinct tokens. #}
{% macro token_amount(amount, count, distinct) -%}
{{ {'count': count, 'presence': '1', 'unit': '1 / sqrt(' ~ nbsql.as_real(distinct) ~ ')'}[amount] }}
{%- endmacro %}

{% macro checked_count(count) -%}
CASE WHEN {{ count }} < 0 THEN {{ nbsql.fail("'A map of tokens holds a negative count.'") }} ELSE {{ nbsql.finite(count) }} END
{%- endmacro %}

{# A warning, if the pattern has a class that sees only ASCII. #}
{% macro pattern_warning(pattern) %}
    {% set bare, found = pattern | replace('\\\\', ''), [] %}
    {% set spellings = {'w': '\\p{L}\\p{M}\\p{N}_', 'd': '\\p{Nd}', 's': '\\p{Z}\\t\\n\\r'} %}
    {% for letter, spelling in spellings.items() %}
        {% if '\\' ~ letter in bare %}{% do found.append('[' ~ spelling ~ '] for \\' ~ letter) %}{% endif %}
        {% if '\\' ~ letter | upper in bare %}{% do found.append('[^' ~ spelling ~ '] for \\' ~ letter | upper) %}{% endif %}
    {% endfor %}
    {{ return('In token_pattern, \\w, \\d and \\s know only ASCII, so accented letters and other scripts are dropped or split. To cover them on every engine, write '
        ~ found | join(' and ') ~ '. If ASCII is meant, spell it out, as in [a-z0-9].' if found else none) }}
{% endmacro %}

{# The Unicode classes that every engine has, or is given. #}
{% macro portable_classes() %}{{ return(['L', 'M', 'N', 'Nd', 'Z']) }}{% endmacro %}

{% macro check_pattern(pattern) %}
    {% set parts = [pattern | replace('\\\\', '') | replace('\\.', '') | replace('\\|', '')] %}
    {% for name in nbsql.portable_classes() %}{% do parts.append(parts[-1] | replace('\\p{' ~ name ~ '}', 'x')) %}{% endfor %}
    {% set bare = parts[-1] %}
    {# Inside brackets, a dot and a bar are plain characters. #}
    {% set outside = [] %}
    {% for piece in bare.split('[') %}{% do outside.append(piece if loop.first else piece.partition(']')[2]) %}{% endfor %}
    {% for syntax in nbsql.foreign_syntax() if syntax in (outside | join if syntax in '.|' else bare) %}
        {{ nbsql.refuse('token_pattern holds "' ~ syntax ~ '", which this engine reads differently from the others. Spell it another way, or pass lists of tokens.') }}
    {% endfor %}
{% endmacro %}

{# Whether each token simply counts, whatever else its document holds. #}
{% macro plain_tokens(feature) %}{{ return(feature.amount == 'count' and feature.ngrams == 1 and not feature.reading) }}{% endmacro %}

{# CTEs that end in nbsql_tokens_<i>: the columns `keep` of `relation`, with value and amount. Each step names its
   result so that the next can use it twice without computing it twice. `blanks` spares the test for empty values,
   where a join with the vocabulary will drop them. `raw` says that the text did not come through nbsql.inputs. #}
{% macro token_rows(relation, keep, feature, type, blanks=false, raw=false) -%}
{% set name, keep, steps = 'nbsql_tokens_' ~ feature.i, keep | join(', '), [] -%}
{% if type not in ('list', 'map') -%}
    {% if feature.token_pattern is not none %}{% do nbsql.check_pattern(feature.token_pattern) %}{% endif -%}
    {% do steps.append(['folded', nbsql.lower_case('doc') if nbsql.nfc_up_front() and not raw else nbsql.folded('doc')]) -%}
    {% do steps.append(['words', nbsql.words('doc') if feature.token_pattern is none else nbsql.matches('doc', nbsql.literal(nbsql.own_pattern(feature.token_pattern)))]) -%}
{% endif -%}
{% if type != 'map' and not nbsql.plain_tokens(feature) -%}
    {% do steps.append(['filled', nbsql.without_blanks('doc')]) -%}
    {% if feature.reading %}{% do steps.append(['characters', nbsql.characters('doc')]) %}{% endif -%}
    {% if feature.ngrams > 1 -%}
        {% set runs = [] -%}
        {% for length in range(feature.shortest, feature.ngrams + 1) -%}
            {% do runs.append('doc' if length == 1 else nbsql.runs('doc', length, "''" if feature.reading else "' '")) -%}
        {% endfor -%}
        {% do steps.append(['ngrams', nbsql.chained(runs)]) -%}
    {% endif -%}
    {% if feature.amount != 'count' %}{% do steps.append(['distinct', nbsql.without_repeats('doc')]) %}{% endif -%}
{% endif -%}
{{ name }}_given AS (SELECT {{ keep }}, {{ feature.input }} AS doc FROM {{ relation }} AS nbsql_documents WHERE {{ feature.input }} IS NOT NULL),
{% for step, expression in steps -%}
{{ name }}_{{ step }} AS (
    SELECT {{ keep }}, {{ expression }} AS doc
    FROM {{ name }}_{{ 'given' if loop.first else loop.previtem[0] }}{{ nbsql.fence() }}
),
{% endfor -%}
{{ name }}_each AS (
{%- if type == 'map' %}
    SELECT {{ keep }}, {{ nbsql.size(nbsql.map_tokens('doc')) }} AS tokens, {{ nbsql.unnest(['value', 'times'], [nbsql.map_tokens('doc'), nbsql.map_amounts('doc')]) }}
{%- else %}
    SELECT {{ keep }}, {% if feature.amount == 'unit' %}{{ nbsql.size('doc') }} AS tokens, {% endif %}{{ nbsql.unnest(['value'], ['doc']) }}
{%- endif %}
    FROM {{ name }}_{{ steps[-1][0] if steps else 'given' }}
),
{{ name }} AS (
    SELECT {{ keep }}, value, {{ nbsql.token_amount(feature.amount, nbsql.raised(nbsql.finite('times')) if type == 'map' else '1', 'tokens') }} AS amount
    FROM {{ name }}_each
    {%- if type == 'map' or not blanks %}
    WHERE value <> ''{% if type == 'map' %} AND {{ nbsql.checked_count('times') }} > 0{% endif %}
    {%- endif %}
)
{%- endmacro %}
