{# The shapes that a cell of a text file can have. This folder is for DuckDB only. `options` are those of docs/files.md. #}

{% macro gap_pattern() %}[ \x{a0}\x{202f}]{% endmacro %}
{% macro unit_pattern() %}%|(?:US|CA|AU|NZ|HK|MX|[ACRS])?[$]|[¢£¥₠-₿元円]|USD|EUR|GBP|CHF|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|INR|JPY|CNY|BRL|zł|Kč|(?:kr|Rs)[.]?{% endmacro %}

{# What parts a day from its time, and what may follow that time: a zone's abbreviation, or an offset such as GMT+5:30. 10:30-11:30 has none. #}
{% macro at_pattern() %}(?:T|,? (?:at )?){% endmacro %}
{% macro zone_pattern() %}(?:( ?(?:GMT|UTC)[-+]| ?[+]| -)(0?\d|1[0-4])(?::?([0-5]\d))?| ?(Z|[A-Z]{1,4}[CKT])){% endmacro %}

{# Hours ahead of UTC. DuckDB's own %Z would take PST in summer for PDT. The last four have other meanings too. #}
{% macro zone_hours() %}{{ return({
    'Z': 0, 'UTC': 0, 'GMT': 0, 'EST': -5, 'EDT': -4, 'CDT': -5, 'MST': -7, 'MDT': -6, 'PST': -8, 'PDT': -7, 'AKST': -9, 'AKDT': -8, 'HST': -10, 'ADT': -3,
    'WET': 0, 'WEST': 1, 'CET': 1, 'CEST': 2, 'EET': 2, 'EEST': 3, 'MSK': 3, 'WAT': 1, 'SAST': 2, 'EAT': 3, 'PKT': 5, 'SGT': 8, 'HKT': 8, 'JST': 9, 'KST': 9, 'BRT': -3,
    'AWST': 8, 'ACST': 9.5, 'ACDT': 10.5, 'AEST': 10, 'AEDT': 11, 'NZST': 12, 'NZDT': 13, 'AST': -4, 'BST': 1, 'CST': -6, 'IST': 5.5,
}) }}{% endmacro %}

{# As in 1,234,567 or 12,34,567. #}
{% macro grouped(mark, repeats='*') %}[1-9]\d{0,2}({{ mark }}\d{2,3}){{ repeats }}{{ mark }}\d{3}{% endmacro %}

{# A number with a sign and a unit, wherever people put them. #}
{% macro dressed(number) -%}
{% set before, after = '((' ~ nbsql.unit_pattern() ~ ')' ~ nbsql.gap_pattern() ~ '*)?', '(' ~ nbsql.gap_pattern() ~ '?(' ~ nbsql.unit_pattern() ~ '))?' -%}
{{ before }}(([-+−–]{{ nbsql.gap_pattern() }}?)?{{ before }}({{ number }})|({{ number }}){{ after }}-|[(]{{ before }}({{ number }}){{ after }}[)]){{ after }}
{%- endmacro %}

{# A cell has the first shape whose pattern it matches, or else is a word. Each has a sort and, if it shows one, a decimal mark.
   A `plain` number is read in any column, and an `amount` only in one that is needed. An `odd` one is not read. #}
{% macro shapes(options) %}
    {% set point, mark, gap = options.get('decimal', '.'), options.get('thousands'), nbsql.gap_pattern() %}
    {% set mark = gap if mark == ' ' else mark and '[' ~ mark ~ ']' %}
    {% set digits, whole = '(0|[1-9]\\d*' ~ ('|' ~ nbsql.grouped(mark) if mark else '') ~ ')', '0|[1-9]\\d{0,14}' ~ ('|' ~ nbsql.grouped(mark, '{0,3}') if mark else '') %}
    {% set spaced, figure = nbsql.grouped('(' ~ gap ~ "|['’])"), "[-+−(]?[.,]?[\\d０-９]([\\d０-９.．,'’\\x{a0}\\x{202f}]| \\d{3})*[-)]?" %}
    {% set day, month, letter = '\\d{4}-\\d\\d-\\d\\d', '(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)', '[a-zA-Zа-яµ/²³]' %}
    {% set seconds, half = '(:[0-5]\\d([.]\\d+)?)?', gap ~ '?[AaPp][Mm]' %}
    {% set moment, clock = day ~ '[ T]\\d\\d:\\d\\d' ~ seconds, '(' ~ nbsql.at_pattern() ~ '\\d\\d?:\\d\\d' ~ seconds ~ '(' ~ half ~ ')?(' ~ nbsql.zone_pattern() ~ ')?)?' %}
    {{ return([
        ['whole', 'plain', none, '-?(' ~ whole ~ ')'],
        ['three places', 'plain', none, '-?[1-9]\\d{0,2}[.]\\d{3}' if point == '.' else '$^'],
        ['fraction', 'plain', point, '[-+]?(' ~ digits ~ '[' ~ point ~ ']\\d*|[' ~ point ~ ']\\d+)([eE][-+]?\\d{1,3})?'],
        ['embedding', 'word', none, '\\[ *-?\\d+[.e][-+\\de]*(, *[-+\\d.e]+)+ *\\]'],
        ['not available', 'absent', none, '(?i)na|nan|null'],
        ['marker', 'absent', none, '(?i)' ~ nbsql.marker_pattern()],
        ['infinite', 'infinite', none, '(?i)[-+]?inf(inity)?'],
        ['nought', 'amount', none, '(' ~ nbsql.unit_pattern() ~ ')' ~ gap ~ '*-|-' ~ gap ~ '+(' ~ nbsql.unit_pattern() ~ ')'],
        ['word', 'word', none, '[^\\d０-９]*|\\d+(st|nd|rd|th)'],
        ['long', 'plain', none, '-?[1-9]\\d{15,18}', 'BIGINT'],
        ['signed', 'plain', none, '[+]' ~ digits],
        ['huge', 'plain', none, '-?' ~ digits],
        ['exponent', 'plain', none, '[-+]?' ~ digits ~ '[eE][-+]?\\d{1,3}'],
        ['padded', 'padded', none, '[-+]?0\\d+([' ~ point ~ ']\\d*)?'],
        ['date', 'time', none, day, 'DATE'],
        ['timestamp', 'time', none, moment, 'TIMESTAMP'],
        ['zoned', 'time', none, moment ~ '(Z|[-+]\\d\\d(:?\\d\\d)?| UTC)', 'TIMESTAMP'],
        ['local date', 'time', none, '((\\d\\d?[-/.]\\d\\d?[-/.]|\\d\\d?[-/ ]' ~ month ~ '[-/ ]|' ~ month ~ ' \\d\\d?,? )[12]\\d{3}|[12]\\d{3}[-/.]\\d\\d?[-/.]\\d\\d?)' ~ clock],
        ['short date', 'time', none, '(\\d\\d?/\\d\\d?/|\\d\\d?-\\d\\d?-|\\d\\d?[-/ ]' ~ month ~ '[-/ ])\\d\\d' ~ clock],
        ['dotted date', 'time', none, '(0?[1-9]|[12]\\d|3[01])[.](0?[1-9]|1[0-2])[.]\\d\\d' ~ clock],
        ['clock', 'clock', none, '([01]?\\d|2[0-3]):[0-5]\\d' ~ seconds],
        ['twelve-hour clock', 'clock', none, '(0?[1-9]|1[0-2]):[0-5]\\d' ~ seconds ~ half],
        ['duration', 'word', none, '-?(\\d+ days?,? )?\\d+:[0-5]\\d' ~ seconds],
        ['version', 'word', none, '\\d+([.]\\d+)*[.]\\d\\d?([.]\\d+)+|(\\d+[.]){2,}\\d\\d?'],
        ['whole amount', 'amount', none, nbsql.dressed('\\d+|' ~ spaced)],
        ['dollars', 'amount', '.', '([-+(] ?)?[$£¥] ?[-(]?[1-9]\\d{0,2},\\d{3}[-)]?' if point == '.' else '$^'],
        ['either mark', 'amount', none, nbsql.dressed('[1-9]\\d{0,2}[.,]\\d{3}')],
        ['point', 'amount', '.', nbsql.dressed('(\\d*|' ~ spaced ~ ')[.]\\d+|' ~ nbsql.grouped(',') ~ '([.]\\d+)?')],
        ['comma', 'amount', ',', nbsql.dressed('(\\d*|' ~ spaced ~ '),\\d+|' ~ nbsql.grouped('[.]') ~ '(,\\d+)?') ~ '|-?\\d,\\d+[eE][-+]?\\d{1,3}'],
        ['odd number', 'odd', none, '-?((' ~ nbsql.unit_pattern() ~ ') ?)?' ~ figure],
        ['measure', 'odd', none, figure ~ '(' ~ gap ~ '?([%‰℃]|°[CF]?)|' ~ gap ~ letter ~ '{1,8}[.]?|' ~ letter ~ '{2,4}|[a-zK-M])'],
    ]) }}
{% endmacro %}

{# Most cells that start with a letter are told at once. #}
{% macro shape_of(cell, options) -%}
CASE WHEN CASE WHEN {{ cell }} BETWEEN 'A' AND '{' THEN NOT regexp_matches({{ cell }},
        {{ nbsql.literal('^(\\[|' ~ nbsql.unit_pattern() ~ '|(?i:[a-z]{3,9} \\d|inf|(' ~ nbsql.marker_pattern() ~ ')$))') }}) END THEN 'word'
    {% for shape in nbsql.shapes(options) -%}
    {% if shape[0] == 'not available' %}WHEN strlen({{ cell }}) > 48 THEN 'word' {% endif -%}
    WHEN regexp_full_match({{ cell }}, {{ nbsql.literal(shape[3]) }}){{ ' AND TRY_CAST(' ~ cell ~ ' AS ' ~ shape[4] ~ ') IS NOT NULL' if shape[4:] else '' }} THEN '{{ shape[0] }}'
    {% endfor %}WHEN {{ cell }} IS NOT NULL THEN 'word' END
{%- endmacro %}

{% macro is_spaced(cell) %}({{ cell }} < '!' OR suffix({{ cell }}, ' ') OR suffix({{ cell }}, chr(9)) OR contains({{ cell }}, chr(160))){% endmacro %}

{# A cell without the spaces around it, or NULL if it is empty or one of the user's markers. trim is slow, so tests come first. #}
{% macro tidied(cell, options) -%}
{% set trimmed = 'CASE WHEN ' ~ nbsql.is_spaced(cell) ~ ' THEN nullif(trim(' ~ cell ~ ", ' ' || chr(9) || chr(160)), '') ELSE " ~ cell ~ ' END' -%}
{{ 'CASE WHEN ' ~ trimmed ~ ' NOT IN (' ~ nbsql.literals(options.missing) ~ ') THEN ' ~ trimmed ~ ' END' if options.get('missing') else trimmed }}
{%- endmacro %}

{# A number in any shape, given its decimal mark, as text that DuckDB can cast. Accountants write zero as $ -. #}
{% macro undressed(cell, point) -%}
regexp_replace(regexp_replace(translate(regexp_replace({{ cell }}, {{ nbsql.literal(nbsql.unit_pattern() ~ '|' ~ nbsql.gap_pattern() ~ "|['’)" ~ ('.' if point == ',' else ',') ~ ']') }}, '', 'g'),
    ',(−–', '.---'), '(.*)-$', '-\1'), '^-$', '0') || CASE WHEN contains({{ cell }}, '%') THEN 'e-2' ELSE '' END
{%- endmacro %}
