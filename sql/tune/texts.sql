{# Candidates for a column of tokens: each way to read it, under each way to smooth it. They are as in views.sql. #}

{# The most features that a model keeps of one column. #}
{% macro most_text_features() %}6{% endmacro %}

{# The ways to read each column, as candidates, from nbsql_verdicts and nbsql_lengths. `place` is their order.
   DuckDB cannot spill the tokens of the 2,048 rows that it has in hand, so each needs `memory`: measured peaks, and a little more. #}
{% macro text_readings() -%}
SELECT {{ nbsql.unique_name("name || ' (' || note || ')'", 'place') }} AS feature, name AS column_name, CASE WHEN fixed THEN kind ELSE 'multinomial' END AS kind,
    {{ nbsql.setting_if("kind <> 'bernoulli' AND note <> 'counts'", 'amount', "'unit'") }} || {{ nbsql.setting_if('pattern IS NOT NULL', 'token_pattern', 'pattern') }}
        || {{ nbsql.setting_if('place = 4', 'reading', "'ends'") }}
        || [{{ nbsql.own_setting('ngrams', n='runs') }}] || {{ nbsql.setting_if('place = 3', 'reading', "'characters'") }} || {{ nbsql.setting_if('place = 3', 'shortest', n='runs') }} AS settings,
    fixed, note, place, length, length * least(total, 2048) * bytes AS memory
FROM (
    SELECT name, kind, fixed, place, CASE WHEN family = 'text' THEN coalesce(given_pattern, '{{ nbsql.symbols_pattern() }}') ELSE given_pattern END AS pattern,
        coalesce(ngrams, CASE WHEN family = 'text' THEN usual ELSE 1 END) AS runs, CASE WHEN family = 'text' THEN bytes ELSE 0 END AS bytes,
        CASE WHEN family <> 'text' THEN ['items', 'counts'][place] WHEN place = 3 THEN 'character 5-grams' WHEN place = 4 THEN 'first and last words' WHEN runs = 1 THEN 'words'
            ELSE '1 to ' || CAST(runs AS INT) || ' words' END AS note
    FROM nbsql_verdicts, (VALUES (1, 1, 0), (2, 2, 35), (3, 5, 110), (4, 2, 35)) AS nbsql_ways(place, usual, bytes),
        (SELECT max(number) FILTER (name = 'ngrams') AS ngrams, max(value) FILTER (name = 'token_pattern') AS given_pattern FROM nbsql_given)
    WHERE (prose OR reads = 'tokens') AND dropped IS NULL AND CASE WHEN place = 1 THEN true WHEN family <> 'text' THEN place = 2 AND kind IN ('multinomial', 'complement')
        ELSE ngrams IS NULL AND (place <> 3 OR given_pattern IS NULL) END
) JOIN (SELECT column_name AS name, length FROM nbsql_lengths) USING (name), (SELECT total FROM nbsql_budget)
{%- endmacro %}

{# The candidates of each of nbsql_ways, from its tokens in the sample: nbsql_held (way, row, token, amount). `way` is a reading's
   feature. `size` is such a feature's rows in a model of the whole source, and `room` how many it can hold: by Heaps' law, pairs of
   token and class grow as a power of the rows, and pairs of words never stop being new. #}
{% macro text_views() -%}
WITH nbsql_growth AS (
    SELECT way AS feature, sum(amount) / sum(times) AS mean_amount, count(*) + 1 AS cells, count(*) FILTER (early) + 1 AS earlier
    FROM (SELECT way, sum(amount * weight) AS amount, count(*) AS times, bool_or(fold > 0) AS early FROM nbsql_held JOIN nbsql_sample USING (row) GROUP BY way, token, g, k)
    GROUP BY way
),
nbsql_estimators AS (
    SELECT w.* REPLACE (CASE WHEN w.kind = 'multinomial' AND NOT fixed THEN e.kind ELSE w.kind END AS kind), w.feature AS way, focus,
        coalesce({{ nbsql.given_number('alpha') }}, {{ nbsql.significant('share * mean_amount', 2) }}) AS alpha,
        cells * power(total / sampled, least(ln(cells / earlier) / ln(1 + 1 / ({{ nbsql.tune_folds() }} - 1)), 1)) AS size, floor(6e6 / size) AS room
    FROM nbsql_ways AS w JOIN nbsql_growth USING (feature) CROSS JOIN (SELECT total FROM nbsql_budget) CROSS JOIN (SELECT count(*) AS sampled FROM nbsql_sample)
    {#- Alpha is in units of a token's mean amount. The last three are for a kind that cannot have focus. #}
    JOIN (VALUES ('multinomial', 1e-2, true), ('multinomial', 1e-1, true), ('multinomial', 1e0, true), ('multinomial', 1e-1, false), ('complement', 1e0, false),
            ('', 1e-2, false), ('', 1e-1, false), ('', 1e0, false)) AS e(kind, share, focus)
        ON CASE WHEN NOT fixed THEN e.kind <> '' WHEN w.kind IN ('multinomial', 'presence') THEN e.kind = 'multinomial' ELSE e.kind = '' END
)
SELECT {{ nbsql.unique_name('wanted', 'place') }} AS feature, column_name, kind,
    settings || {{ nbsql.setting_if('NOT ' ~ nbsql.is_given('alpha'), 'alpha', n='alpha') }} || {{ nbsql.setting_if('focus', 'focus', n=1) }} AS settings,
    way, alpha, focus, CAST(least(greatest(room, 1), {{ nbsql.most_text_features() }}) AS INT) AS room, size
FROM (
    SELECT DISTINCT *, concat(column_name, ' (', note, CASE kind WHEN 'complement' THEN ', complement' END, CASE WHEN focus THEN ', focused' END, printf(', alpha %g)', alpha)) AS wanted
    FROM nbsql_estimators WHERE place = 1 OR room >= 2
)
{%- endmacro %}
