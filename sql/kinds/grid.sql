{# Several yes-or-no questions, whose answers together are a category. Each asks whether a member's bin is at most some level, or
   whether its category is. #}
{% macro grid__kind() %}{{ return({'reads': 'members', 'formula': 'categorical', 'offered': false}) }}{% endmacro %}

{% macro most_questions() %}{{ return(16) }}{% endmacro %}

{# One of a grid's `questions`, from a member and its row of the part `level`. #}
{% macro question(member, level) %}{{ return({'i': member.i, 'reads': member.reads, 'level': level.value, 'bit': 2 ** (level.n | int - 1)}) }}{% endmacro %}

{# The answers as the bits of a number, which is NULL if a member is missing. Member i is in the column `prefix` i. #}
{% macro answers(grid, prefix) -%}
({% for q in grid.questions -%}
{% set test = ' <= ' ~ nbsql.bin_number(nbsql.literal(q.level)) if q.reads == 'bin' else ' = ' ~ nbsql.literal(q.level) -%}
{{ '' if loop.first else ' + ' }}{{ q.bit }} * {{ nbsql.as_integer(prefix ~ q.i ~ test) }}
{%- endfor %})
{%- endmacro %}

{# The rows (feature, n, level) of the grids' questions, each with its member's reading `r`. To follow FROM. #}
{% macro questions() -%}
(SELECT feature, n, value AS level FROM nbsql_settings WHERE part = 'level') AS q
    JOIN (SELECT feature, n, value AS member FROM nbsql_settings WHERE part = 'member') AS m ON m.feature = q.feature AND m.n = q.n
    JOIN nbsql_readings AS r ON r.feature = m.member
{%- endmacro %}
