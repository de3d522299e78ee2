{# A linear discriminant over several numbers, with a feature for each. Its `loading` rows give directions, along each of which
   z = sum(loading * (x - overall_mean)) is taken as normal, with a variance of 1 in every class. So a class whose mean lies at
   `place` scores place * (z - place / 2). That is linear in each x, and is shared out here among them. #}
{% macro projection__kind() %}{{ return({'reads': 'number', 'sloped': true, 'offered': false}) }}{% endmacro %}

{% macro projection__terms(moments) -%}
{% set loadings %}(SELECT feature, value AS direction, {{ nbsql.flushed('n', '1e-110') }} AS loading FROM nbsql_settings WHERE part = 'loading') AS nbsql_loadings{% endset -%}
SELECT *, mean AS centre, sqrt(greatest(variance, 1e-80)) AS std, -slope * {{ nbsql.flushed('(mean + overall_mean) / 2') }} AS points, 0 AS curve
        FROM {{ moments }} JOIN (
            SELECT group_key, feature, k, {{ nbsql.flushed('sum(loading * place)', '1e-150') }} AS slope
            FROM (
                SELECT group_key, k, direction, sum(loading * {{ nbsql.distance('mean', 'overall_mean') }}) AS place
                FROM {{ moments }}
                JOIN {{ loadings }} USING (feature)
                GROUP BY group_key, k, direction
            ) AS nbsql_places
            JOIN {{ loadings }} USING (direction)
            GROUP BY group_key, feature, k
        ) AS nbsql_slopes USING (group_key, feature, k)
{%- endmacro %}
