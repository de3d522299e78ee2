{# How people write things in text, as patterns that mean the same on every engine. #}

{# A missing number or date, in lower case. #}
{% macro marker_pattern() -%}
n/?a|n[.]a[.]|nan|nat|null|none|nil|missing|unknown|<na>|\\n|[-?.*–—]+|#+|#[a-z/0]+[!?]?|#[^ ]+[!?]|0000-00-00( 00:00:00)?
{%- endmacro %}

{# In lower case: the first cell of a row of totals, one that may be, and a note below a table. #}
{% macro total_pattern() -%}
((grand |sub-?)?total[se]?|sum|summe|gesamt(summe|ergebnis)?|totaal|average|mean|итого|合计|合計|总计)( [(].*[)])?:?
{%- endmacro %}
{% macro loose_total_pattern() %}{{ nbsql.total_pattern() }}|all|(sub)?total .*|.* total{% endmacro %}
{% macro note_pattern() %}([*©]|# |(sources?|notes?|quelle|fuente) ?:|(exported|generated|printed)(:| (on|by|at|from) )).*{% endmacro %}

{# A number that every engine can cast. One with a leading zero is a code. #}
{% macro number_pattern() %}-?((0|[1-9][0-9]{0,14})([.][0-9]{0,30})?|[.][0-9]{1,30})([eE][-+]?[0-9]{1,2})?{% endmacro %}

{# The same for a day or a moment in ISO form. #}
{% macro iso_pattern() -%}
([12][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)|(2000|[12][0-9](0[48]|[2468][048]|[13579][26]))-02-29)
{#- #}([ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?(Z|[-+](0[0-9]|1[0-4])(:[0-5][0-9])?)?)?)?
{%- endmacro %}

{# The same for a time of day. #}
{% macro clock_pattern() %}([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?{% endmacro %}

{# SQL for whether the whole of a text, which is not empty, matches. #}
{% macro spelt_as(text, pattern) %}{{ nbsql.substitute(text, '^(' ~ pattern ~ ')$', '') }} = ''{% endmacro %}

{# A text, or NULL if it marks a missing number or date. #}
{% macro unmarked(text) %}nullif({{ nbsql.substitute(text, '(?i)^(' ~ nbsql.marker_pattern() ~ ')$', '') }}, ''){% endmacro %}
