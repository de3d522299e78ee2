{# How each plan holds a value for every class, and the few operations that decision.sql needs on such values.
     the wide plan    a column for each class: name1, name2, ...
     the long plan    the same `in_blocks`: an input row has a row for each block of classes (see blocks.sql)
     the gather plan  `in_lists`: one column, which lists the classes of the row's group
   A layout also has an item in `columns` for each column, the `prefix` of its points and zeros, and `has_zero_probabilities`.
   A class's place is its k, except in a list. Each formula speaks of the values `along`, and may speak of others. #}

{# The values `name`, for a select list. Where the list `along` is NULL, they are `otherwise`. #}
{% macro for_each_class(layout, name, along, formula, otherwise=none) -%}
{% if layout.in_lists %}{{ 'coalesce(' ~ nbsql.mapped(along, formula) ~ ', ' ~ otherwise ~ ')' if otherwise else nbsql.mapped(along, formula) }} AS {{ name }}
{%- else %}{% for _ in layout.columns %}{{ '' if loop.first else ',\n        ' }}{{ formula | replace('[c]', loop.index) }} AS {{ name }}{{ loop.index }}{% endfor %}{% endif %}
{%- endmacro %}

{% macro mapped(along, formula) -%}
list_transform({{ along }}, lambda nbsql__x, nbsql__c: {{ formula | replace(along ~ '[c]', 'nbsql__x') | replace('[c]', '[nbsql__c]') }})
{%- endmacro %}

{% macro each_column(layout, name, separator=', ') %}{% for _ in layout.columns %}{{ '' if loop.first else separator }}{{ name }}{{ loop.index }}{% endfor %}{% endmacro %}

{# The `min`, `max` or `sum` of the values `name`. Spark's least and greatest want two arguments, even for one class. #}
{% macro over_classes(layout, aggregate, name) -%}
{% if layout.in_lists %}list_{{ aggregate }}({{ name }})
{%- elif aggregate == 'sum' %}{{ nbsql.across(layout, 'sum', nbsql.each_column(layout, name, ' + ')) }}
{%- else %}{{ nbsql.across(layout, aggregate, ('least(' if aggregate == 'min' else 'greatest(') ~ nbsql.each_column(layout, name)
    ~ (', ' ~ name ~ '1)' if layout.columns | length == 1 else ')')) }}{% endif %}
{%- endmacro %}

{# An aggregate of x over all an input row's blocks, unless one row is the `whole`. #}
{% macro across(layout, aggregate, x) %}{{ x if layout.whole else aggregate ~ '(' ~ x ~ ') OVER (PARTITION BY nbsql__row)' }}{% endmacro %}

{# The place of the first class that meets `condition`. #}
{% macro first_class(layout, along, condition) -%}
{% if layout.in_lists %}list_position({{ nbsql.mapped(along, condition) }}, true)
{%- else -%}
{% set first %}CASE{% for _ in layout.columns %} WHEN {{ condition | replace('[c]', loop.index) }} THEN {{ 'block + ' ~ loop.index0 if layout.in_blocks else loop.index }}{% endfor %} END{% endset -%}
{{ nbsql.across(layout, 'min', first) }}
{%- endif %}
{%- endmacro %}

{# The value `name` of the class in `place`, which is a number or SQL. A list or a block gives 0 for a class that it lacks. #}
{% macro value_at(layout, name, place) -%}
{% if layout.in_lists %}coalesce({{ name }}[{{ place }}], 0)
{%- elif layout.in_blocks %}{{ nbsql.across(layout, 'sum', nbsql.column_of(place, nbsql.block_columns(name, layout))) }}
{%- elif place is string %}CASE {{ place }}{% for _ in layout.columns %} WHEN {{ loop.index }} THEN {{ name }}{{ loop.index }}{% endfor %} END
{%- else %}{{ name }}{{ place }}{% endif %}
{%- endmacro %}

{# The k of the class in `place`. In the gather plan, nbsql__ks lists the classes of a group that does not have them all. #}
{% macro class_at(layout, place) -%}
{% if layout.in_lists %}CAST(CASE WHEN nbsql__ks IS NULL THEN {{ place }} ELSE nbsql__ks[{{ place }}] END AS INT){% else %}{{ place }}{% endif %}
{%- endmacro %}

{# The values `name` as a list. With no name, it lists the places. #}
{% macro class_list(layout, name) -%}
{{ (name or 'range(1, nbsql__classes + 1)') if layout.in_lists else nbsql.listing(nbsql.each_column(layout, name)) }}
{%- endmacro %}
