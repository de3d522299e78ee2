{# Shortlists pairs and triples of views for search.sql, by how much the last fit's mistakes gather in their cells. #}

{# (m, members, evidence, added, f) for each that is tried in a round. The first round tries the pairs among the columns that weigh most.
   Later ones try the best of those again, and extend the heaviest and the best by a third member. #}
{% macro shortlist(round) -%}
{% set limits, fit = nbsql.search_limits(), 'nbsql_fit_' ~ (round - 1) -%}
{% set earlier %}({% for before in range(1, round) %}FROM nbsql_joints_{{ before }}{{ ' UNION ALL ' if not loop.last else '' }}{% endfor %}){% endset -%}
WITH nbsql_effects AS MATERIALIZED (SELECT m, unnest(fs) AS f, unnest(effects) AS effect FROM {{ fit }}),
nbsql_mistakes AS MATERIALIZED (
    {#- With two classes, one's mistakes mirror the other's. Small ones say little, and with many classes are most. #}
    SELECT m, place, c, residual FROM (
        SELECT m, place, classes, unnest([k] || [c FOR c IN range(classes) IF c <> k]) AS c,
            unnest([list_sum(shares)] || [-p FOR p IN shares]) * weight / (SELECT avg(weight) FROM nbsql_rows) AS residual
        FROM ({{ nbsql.rival_shares('FROM ' ~ fit ~ ' WHERE place IS NOT NULL') }}) JOIN nbsql_rows USING (place), nbsql_scale WHERE fold <> m
    ) WHERE CASE WHEN classes = 2 THEN c = 0 ELSE abs(residual) > 2e-2 END
),
nbsql_partners AS MATERIALIZED (
    SELECT m, member, coarsely FROM (
        SELECT m, member, column_name, unnest([true, false]) AS coarsely, coarse, fine FROM nbsql_singles, nbsql_parts WHERE member IS NOT NULL
    ) LEFT JOIN (SELECT m, column_name, round(sum(effect), 4) AS strength FROM nbsql_effects JOIN nbsql_singles USING (f) GROUP BY ALL) USING (m, column_name)
    WHERE CASE WHEN coarsely THEN coarse ELSE fine END
    QUALIFY row_number() OVER (PARTITION BY m, coarsely ORDER BY strength DESC NULLS LAST, member)
        <= least(greatest(sqrt({{ limits.pairings }} / (SELECT count(*) + 1 FROM nbsql_mistakes)), 8), 64)
),
nbsql_tried AS MATERIALIZED (
    SELECT *, CAST({{ round }} * 100000 + row_number() OVER (ORDER BY m, members) AS INT) AS f FROM (
    {%- if round == 1 %}
        SELECT DISTINCT m, [a.member, b.member] AS members FROM nbsql_partners AS a JOIN nbsql_partners AS b USING (m, coarsely) WHERE a.member < b.member
    {%- else %}
        WITH nbsql_earlier AS MATERIALIZED (SELECT m, members, coalesce(max(effect), 0) AS effect, arg_max(evidence, f) AS evidence FROM {{ earlier }} LEFT JOIN nbsql_effects USING (m, f) GROUP BY m, members),
        nbsql_leads AS (SELECT m, members, row_number() OVER (PARTITION BY m ORDER BY round(effect, 4) DESC, evidence DESC, members) AS lead FROM nbsql_earlier WHERE len(members) = 2)
        (
            SELECT m, members FROM nbsql_earlier QUALIFY row_number() OVER (PARTITION BY m ORDER BY evidence DESC, members) <= 150
            UNION
            SELECT m, triple FROM (
                SELECT m, list_sort(members || [c.member]) AS triple, min(lead) AS lead
                FROM nbsql_leads AS l JOIN nbsql_partners AS a USING (m) JOIN nbsql_partners AS b USING (m, coarsely) JOIN nbsql_partners AS c USING (m, coarsely)
                WHERE lead <= 50 AND a.member = members[1] AND b.member = members[2] AND c.member NOT IN (a.member, b.member) GROUP BY ALL
            ) ANTI JOIN (SELECT m, members AS triple FROM nbsql_earlier) USING (m, triple) QUALIFY row_number() OVER (PARTITION BY m ORDER BY lead, triple) <= 300
        )
        EXCEPT SELECT m, members FROM nbsql_earlier WHERE effect > 0
    {%- endif %}
    )
),
nbsql_evidence AS (
    {#- How far the residuals of different rows in one cell agree, in standard errors. Many groups would leave the cells empty. #}
    SELECT f, round(sum((total * total - squares) / (squares + 1)) / sqrt(2 * sum(power(squares / (squares + 1), 2)) + 1), 2) AS evidence, count(DISTINCT cell) AS cells
    FROM (
        SELECT f, {{ nbsql.joint_code() }} + home AS cell, c, sum(residual) AS total, sum(residual * residual) AS squares
        FROM (SELECT m, c, residual, codes, CASE WHEN groups <= 20 THEN g << 20 ELSE 0 END AS home FROM nbsql_mistakes JOIN nbsql_members USING (place), nbsql_scale) AS r
        JOIN (SELECT m, f, {{ nbsql.member_places() }} FROM nbsql_tried) USING (m) GROUP BY ALL
    ) GROUP BY f
)
SELECT m, members, evidence, f, evidence > 2 AND row_number() OVER (PARTITION BY m ORDER BY evidence DESC, members) <= {{ limits.added }} AS added
FROM nbsql_tried JOIN nbsql_evidence USING (f) WHERE cells <= 5000
{%- endmacro %}
