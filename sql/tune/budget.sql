{# How many rows the search can hold, and which share of each class to draw. #}

{# The limits of the search, all in one place.
     sample_rows       the most rows that are drawn
     sample_terms      candidates x classes x rows, over the whole sample
     sample_text       characters of text in the sample
     sample_numbers    numbers of embeddings in the sample
     projected         the numbers that a projection is made of
     small_rows        up to this many rows, every fold takes a turn at being held out
     small_terms       the most terms for which that is done
     fitted_rows       the most rows that weights are fitted to
     fitted_terms      candidates x rival classes x those rows
     fit_steps         steps of gradient descent in one fit
     tried_cells       interactions x residuals, in one round
     interactions      those that a round adds at most
     grids             those that a round grows
     small_grids       the same for each split of a small sample
     grid_rows         the rows that a grid is grown on
     text_features     those that a model keeps of one column
     text_model_rows   the rows that they may take in the model
     price_of_a_row    the share of the log loss that a way to read a text must save, for each row that it adds to the
                       model
     bands             those of a term in a plain model, unless `bins` is given
     band_share        the least share in a band of a number, unless it has `ample_rows`
     adjusted_terms    columns x rival classes x rows, in adjusting their bands #}
{% macro tune_limits() %}
    {{ return({
        'sample_rows': 50000, 'sample_terms': 64000000, 'sample_text': 10000000, 'sample_numbers': 5000000, 'projected': 1024,
        'small_rows': 2500, 'small_terms': 12000000,
        'fitted_rows': 15000, 'fitted_terms': 6000000, 'fit_steps': 60,
        'tried_cells': 4000000, 'interactions': 20, 'grids': 12, 'small_grids': 8, 'grid_rows': 2500,
        'text_features': 8, 'text_model_rows': 6000000, 'price_of_a_row': 1e-8,
        'bands': 8, 'band_share': 0.03, 'ample_rows': 300, 'adjusted_terms': 6000000,
    }) }}
{% endmacro %}

{# With decay, an era is one half-life of time. A row has faded if it is over ten eras old, since it then weighs under a thousandth. #}
{% macro era(time, half_life) %}floor({{ time }} / ({{ half_life }})){% endmacro %}

{# A row for each class of the query `counted` (class_key, era, n): its rows `n`, how many of them have `faded`, and the first era
   that has not, `recent_from`. #}
{% macro sizes_of_classes(counted) -%}
SELECT
    class_key,
    {{ nbsql.as_real('sum(n)') }} AS n,
    {{ nbsql.as_real('sum(CASE WHEN era < recent_from THEN n ELSE 0 END)') }} AS faded,
    {{ nbsql.as_real('max(recent_from)') }} AS recent_from
FROM (SELECT *, max(era) OVER () - 10 AS recent_from FROM ({{ counted }}) AS nbsql_counted_eras) AS nbsql_eras
GROUP BY class_key
{%- endmacro %}

{# One row, from `class_sizes` (class_key, n) and `lengths` (column_name, family, length):
     total     the source's rows
     classes   its classes
     rows      the most rows to draw
     lean      whether there is room only for two views of each number, and for no interactions
     hopeless  why nothing can be tuned, if that is so #}
{% macro sample_budget(class_sizes, lengths, textbook) -%}
{% set limits = nbsql.tune_limits() -%}
WITH nbsql_source_size AS (
    SELECT
        CAST(coalesce(sum(n), 0) AS BIGINT) AS total,
        count(*) AS classes,
        {#- Reading a view in a row costs as much as the terms of ten classes. #}
        {{ limits.sample_terms }} // greatest(classes, 10) AS room
    FROM {{ class_sizes }}
),
nbsql_expected_candidates AS (
    SELECT
        count(*) FILTER (family IN ('number', 'time', 'clock', 'embedding')) AS numbers,
        count(*) FILTER (is_long) AS texts,
        (SELECT coalesce(sum(n), 1) FROM {{ textbook }} WHERE part = 'type') AS dimensions,
        coalesce(sum(length) FILTER (is_long), 1) AS characters,
        greatest(count(*), 1) + numbers + 20 * sign(texts) + {{ limits.text_features }} * texts AS fewest,
        fewest + 3 * numbers + 60 * CAST(count(*) > 1 AS INT) AS most
    FROM (SELECT *, family IN ('text', 'list', 'map') AND length > 20 AS is_long FROM {{ lengths }})
)
SELECT
    total,
    classes,
    room // most < least(total, greatest(5000, 20 * classes)) AS lean,
    CAST(least(
        {{ limits.sample_rows }},
        room // CASE WHEN lean THEN fewest ELSE most END,
        greatest(200, floor({{ limits.sample_text }} / characters)),
        greatest(200, floor({{ limits.sample_numbers }} / dimensions))
    ) AS BIGINT) AS rows,
    CASE
        WHEN total < 10 THEN 'there are fewer than 10 rows to validate on'
        WHEN classes < 2 THEN 'there is only one class'
        WHEN rows < least(total, 200) THEN 'there are too many classes and columns to search in memory'
    END AS hopeless
FROM nbsql_source_size, nbsql_expected_candidates
{%- endmacro %}

{# A row for each class:
     share        the share of its rows to draw, which is larger if the class would be too thin to learn from
     usual_share  that of the other classes
     stands_for   what one of its rows is worth beside theirs: less than 1 if more of them were drawn
     faded_share  the share to draw of the rows from before `recent_from`, or NULL if there are none. They would crowd out the rows
                  that count, so they get a tenth of the sample, and any room that is left. #}
{% macro draw_shares(class_sizes, budget) -%}
WITH nbsql_recent AS (
    SELECT class_key, n - faded AS recent, faded, recent_from, rows, classes, rows - least(sum(faded) OVER (), rows / 10) AS room
    FROM {{ class_sizes }}, {{ budget }}
),
nbsql_rarity AS (
    SELECT
        *,
        room / classes / 5 AS enough,
        sum(recent) OVER () > room AND recent * room / sum(recent) OVER () < enough
            AND row_number() OVER (ORDER BY recent, class_key) <= 50 AS is_rare
    FROM nbsql_recent
),
nbsql_recent_shares AS (
    SELECT
        *,
        least(1,
            (room - sum(CASE WHEN is_rare THEN least(recent, enough) ELSE 0 END) OVER ())
            / sum(CASE WHEN is_rare THEN 0 ELSE recent END) OVER ()
        ) AS usual_share,
        CASE WHEN is_rare THEN enough / greatest(recent, enough) ELSE usual_share END AS share
    FROM nbsql_rarity
)
SELECT
    class_key,
    usual_share,
    share,
    usual_share / share AS stands_for,
    recent_from,
    CASE WHEN sum(faded) OVER () > 0 THEN least(1, (rows - sum(recent * share) OVER ()) / sum(faded) OVER ()) END AS faded_share
FROM nbsql_recent_shares
{%- endmacro %}

{# Why `tune` cannot go on, as faults (see nbsql.first_fault). #}
{% macro tune_faults() -%}
SELECT 1, 'tune needs an alpha above 0, because no weight can soften a probability of zero.', '', ''
FROM nbsql_given
WHERE name = 'alpha' AND number = 0
UNION ALL
SELECT 9, 'monotone names "' || n.name || '", which is not a feature.', '', ''
FROM nbsql_named AS n
WHERE role = 'monotone' AND found NOT IN (SELECT name FROM nbsql_chosen)
UNION ALL
SELECT 7, 'monotone needs numbers or times, but "' || found || '" is ' || n.declared || '. Turn its values into numbers, in their order.', '', ''
FROM nbsql_named AS n
JOIN nbsql_chosen AS c ON c.name = found
WHERE role = 'monotone' AND c.family NOT IN ('number', 'time', 'clock', 'boolean')
UNION ALL
SELECT 7, 'monotone names "' || found || '" twice.', '', ''
FROM nbsql_named
WHERE role = 'monotone'
GROUP BY found
HAVING count(*) > 1
UNION ALL
SELECT 7, 'A monotone column is binned, so "' || found || '" cannot be ' || kind || '. Drop it from kinds.', '', ''
FROM nbsql_named
WHERE role = 'kinds' AND kind <> 'binned' AND found IN (SELECT found FROM nbsql_named WHERE role = 'monotone')
UNION ALL
SELECT 7, 'A plain model has only bands and lists of words, so "' || found || '" cannot be ' || kind || '. Drop it from kinds.', '', ''
FROM nbsql_named
WHERE role = 'kinds' AND kind NOT IN ('categorical', 'binned', 'multinomial', 'presence') AND {{ nbsql.is_plain() }}
UNION ALL
SELECT 7, 'A plain model has only bands and lists of words, so it cannot read the embedding "' || name || '". Name it in exclude.', '', ''
FROM nbsql_chosen
WHERE is_embedded AND {{ nbsql.is_plain() }}
{%- endmacro %}

{% macro no_settings_to_tune() -%}
tune chooses the settings itself. To recount a tuned model, pass settings to train.
{%- endmacro %}
