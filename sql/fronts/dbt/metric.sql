{# Fails for each row of metrics that is beyond a limit. One that rests on fewer than `min_rows` labelled rows says nothing yet.
   A model that has no validated score cannot meet a limit on it. #}
{% test metric(model, column_name, at_least=none, at_most=none, min_rows=1) %}
{% if at_least is none and at_most is none %}{{ nbsql.refuse('The test nbsql.metric needs at_least or at_most.') }}{% endif -%}
{% set metric = nbsql.identifier(column_name.strip('"`')) -%}
SELECT * FROM {{ model }}
WHERE n >= {{ nbsql.real(min_rows) }} AND ({{ metric ~ ' IS NULL' if 'validated_' in column_name | lower else 'false' }}
    {%- if at_least is not none %} OR {{ metric }} < {{ nbsql.real(at_least) }}{% endif %}
    {%- if at_most is not none %} OR {{ metric }} > {{ nbsql.real(at_most) }}{% endif %})
{% endtest %}
