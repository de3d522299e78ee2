{# The candidates for a column of tokens: each way to read it, under each way to smooth it. #}

{# A row for each way to read each column, with its feature, column_name, kind and settings as in views.sql, and:
     reading      its number
     note         its name for a person
     place        1 for single words or items, and NULL for the textbook model's own reading
     fits_memory  DuckDB cannot spill the tokens of the 2,048 rows that it has in hand. bytes_per_character is their
                  measured peak. #}
{% macro text_readings(columns, views, lengths, budget, textbook) -%}
WITH nbsql_token_options AS (
    SELECT
        max(number) FILTER (name = 'ngrams') AS given_ngrams,
        max(value) FILTER (name = 'token_pattern') AS given_pattern
    FROM nbsql_given
),
nbsql_ways_to_read(place, is_for_text, note, longest, reads_as, amount, bytes_per_character) AS (
    VALUES
        (1, true, 'words', 1, NULL, 'unit', 0),
        (2, true, '1 to 2 words', 2, NULL, 'unit', 35),
        (3, true, 'character 5-grams', 5, 'characters', 'unit', 110),
        (4, true, 'first and last words', 2, 'ends', 'unit', 35),
        (1, false, 'items', 1, NULL, 'unit', 0),
        (2, false, 'counts', 1, NULL, NULL, 0)
),
nbsql_allowed_readings AS (
    SELECT
        column_name, kind, is_fixed, place, reads_as, bytes_per_character,
        CASE WHEN {{ nbsql.is_plain() }} THEN 'presence' ELSE amount END AS amount,
        coalesce(given_ngrams, longest) AS ngrams,
        CASE
            WHEN is_for_text AND NOT {{ nbsql.is_plain() }} THEN coalesce(given_pattern, '{{ nbsql.symbols_pattern() }}')
            ELSE given_pattern
        END AS pattern,
        CASE
            WHEN is_for_text AND given_ngrams > 1 THEN '1 to ' || CAST(given_ngrams AS INT) || ' words'
            ELSE note
        END AS note
    FROM {{ columns }}, nbsql_ways_to_read, nbsql_token_options
    WHERE (is_prose OR reads = 'tokens')
        AND dropped IS NULL
        AND is_for_text = (family = 'text')
        AND CASE
            WHEN place = 1 THEN true
            WHEN {{ nbsql.is_plain() }} THEN false
            WHEN is_for_text
                THEN given_ngrams IS NULL AND (reads_as IS DISTINCT FROM 'characters' OR given_pattern IS NULL)
            ELSE kind IN ('multinomial', 'complement')
        END
),
nbsql_all_readings AS (
    SELECT
        {{ nbsql.unique_name("column_name || ' (' || note || ')'", 'place') }} AS feature,
        column_name,
        CASE WHEN is_fixed THEN kind ELSE 'multinomial' END AS kind,
        {{ nbsql.setting_if("kind <> 'bernoulli' AND amount IS NOT NULL", 'amount', 'amount') }}
            || {{ nbsql.setting_if('pattern IS NOT NULL', 'token_pattern', 'pattern') }}
            || {{ nbsql.setting_if('reads_as IS NOT NULL', 'reading', 'reads_as') }}
            || {{ nbsql.setting_if("reads_as = 'characters'", 'shortest', n='ngrams') }}
            || [{{ nbsql.own_setting('ngrams', n='ngrams') }}] AS settings,
        is_fixed, note, place,
        coalesce(length, 0) * least(total, 2048) * bytes_per_character
            <= parse_formatted_bytes(current_setting('memory_limit')) AS fits_memory
    FROM nbsql_allowed_readings
    JOIN {{ lengths }} USING (column_name)
    CROSS JOIN (SELECT total FROM {{ budget }})
    CROSS JOIN {{ nbsql.column_names(textbook) }}
    UNION ALL BY NAME
    SELECT feature, column_name, kind, settings, true AS fits_memory
    FROM {{ views }}
    WHERE reads = 'tokens' AND list_contains(uses, 'textbook')
)
SELECT CAST(row_number() OVER (ORDER BY feature) AS INT) AS reading, *
FROM nbsql_all_readings
WHERE (SELECT hopeless IS NULL FROM {{ budget }})
{%- endmacro %}

{# The most ways to smooth one reading. #}
{% macro most_smoothings() %}{{ return(5) }}{% endmacro %}

{# The candidates, as in views.sql, with:
     reading     the reading whose tokens it counts
     model_rows  the rows that it would take in a model of the whole source. By Heaps' law, the pairs of token and class
                 grow as a power of the rows, and the last fifth of the sample shows which power.
     is_smallest whether it reads single words or items #}
{% macro text_views(text_readings, tokens, sample, budget, textbook) -%}
{% set limits, folds = nbsql.tune_limits(), nbsql.tune_folds() -%}
WITH nbsql_weighed_tokens AS NOT MATERIALIZED (
    FROM {{ tokens }}
    JOIN (SELECT row_id, group_number, k, fold, weight FROM {{ sample }}) USING (row_id)
),
nbsql_token_cells AS (
    {#- One token in eight is enough to tell how many there are. #}
    SELECT reading, bool_or(fold > 0) AS is_early
    FROM (
        SELECT reading, group_number, k, fold, unnest([token FOR token IN tokens IF token % 8 = 0]) AS token
        FROM nbsql_weighed_tokens
    )
    GROUP BY reading, token, group_number, k
),
nbsql_growth AS (
    SELECT
        reading,
        mean_amount,
        8 * count(is_early) + 1 AS cells,
        least(ln(cells / (8 * count(*) FILTER (is_early) + 1)) / ln({{ folds }} / {{ folds - 1 }}), 1) AS exponent
    FROM (
        SELECT reading, sum(list_sum(amounts) * weight) / sum(len(amounts)) AS mean_amount
        FROM nbsql_weighed_tokens
        GROUP BY reading
    )
    LEFT JOIN nbsql_token_cells USING (reading)
    GROUP BY reading, mean_amount
),
{#- Alpha is in units of a token's mean amount. Those with no kind are for a given kind that cannot have focus. #}
nbsql_smoothings(smoothed_kind, relative_alpha, focus) AS (
    VALUES
        ('multinomial', 1e-2, true), ('multinomial', 1e-1, true), ('multinomial', 1e0, true), ('multinomial', 1e-1, false),
        ('complement', 1e0, false),
        (NULL, 1e-2, false), (NULL, 1e-1, false), (NULL, 1e0, false)
),
nbsql_smoothed_readings AS (
    SELECT DISTINCT
        reading, column_name, settings, note, place, focus,
        CASE WHEN is_fixed THEN kind ELSE smoothed_kind END AS kind,
        coalesce(
            {{ nbsql.given_number('alpha') }}, {{ nbsql.significant('relative_alpha * mean_amount', 2) }}
        ) AS alpha,
        cells * power(total / sampled, exponent) AS model_rows
    FROM {{ text_readings }}
    JOIN nbsql_growth USING (reading)
    CROSS JOIN (SELECT total FROM {{ budget }})
    CROSS JOIN (SELECT count(*) AS sampled FROM {{ sample }})
    JOIN nbsql_smoothings ON CASE
        WHEN NOT is_fixed THEN smoothed_kind IS NOT NULL
        WHEN kind IN ('multinomial', 'presence') THEN smoothed_kind = 'multinomial'
        ELSE smoothed_kind IS NULL
    END
    WHERE (place = 1 OR place > 1 AND model_rows <= {{ limits.text_model_rows }} / 2) AND NOT {{ nbsql.is_plain() }}
),
nbsql_named_readings AS (
    SELECT
        *,
        concat(column_name, ' (', note, CASE WHEN kind = 'complement' THEN ', complement' END, CASE WHEN focus THEN ', focused' END,
            printf(', alpha %g)', alpha)) AS wanted_name
    FROM nbsql_smoothed_readings
)
SELECT
    {{ nbsql.unique_name('wanted_name', 'place') }} AS feature,
    column_name,
    kind,
    'tokens' AS reads,
    settings
        || {{ nbsql.setting_if('NOT ' ~ nbsql.is_given('alpha'), 'alpha', n='alpha') }}
        || {{ nbsql.setting_if('focus', 'focus', n=1) }} AS settings,
    ['alone'] AS uses,
    reading,
    model_rows,
    place = 1 AS is_smallest
FROM nbsql_named_readings, {{ nbsql.column_names(textbook) }}
{%- endmacro %}
