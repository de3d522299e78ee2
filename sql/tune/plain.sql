{# The candidates of a plain model: one for each column, in a few bands. A number's bands are runs of fine bins, a category's are
   its most telling values and a pool of the others, and a text's are its most telling words.

   The labels choose the bands, so each split has candidates of its own, chosen without the rows that will judge them. #}

{% macro is_plain() %}EXISTS (SELECT 1 FROM nbsql_given WHERE name = 'plain' AND value IN ('true', '1')){% endmacro %}

{# A row for each split that nbsql.splits may run, or none if the model is not to be plain:
     bands                     the most that a term may have
     classes
     band_rows, category_rows  the fewest rows in a band of numbers, and in a category that is not pooled #}
{% macro plain_splits(sample, scheme) -%}
{% set limits, final = nbsql.tune_limits(), nbsql.tune_folds() -%}
SELECT
    CAST(range AS INT) AS held_out_fold,
    bands,
    max(k) AS classes,
    round(sum(weight / usual_weight) FILTER ({{ nbsql.may_be_counted('1 << range') }}), 3) AS counted_rows,
    least({{ nbsql.band_limits().least_rows }}, counted_rows / 2 / greatest(classes, 3)) AS fewest_rows,
    greatest(fewest_rows, counted_rows * least({{ nbsql.band_limits().least_share }}, 0.5 / bands)) AS category_rows,
    greatest(category_rows, least(counted_rows * least({{ limits.band_share }}, 0.5 / bands), {{ limits.ample_rows }})) AS band_rows
FROM {{ sample }}, range({{ final + 1 }}), (SELECT coalesce({{ nbsql.given_number('bins') }}, {{ limits.bands }}) AS bands)
WHERE {{ nbsql.is_plain() }} AND (range IN (0, {{ final }}) OR (SELECT rows <= {{ limits.small_rows }} FROM {{ scheme }}))
GROUP BY range, bands
{%- endmacro %}

{# (held_out_fold, parent, value, counts, rows): how many rows of each class show each value, as a list. A parent is a view that is to be
   banded, or minus the number of a text's reading. #}
{% macro parent_counts(splits, views, observed, text_readings, tokens, sample) -%}
WITH nbsql_parent_values AS (
    SELECT candidate AS parent, row_id, value
    FROM {{ observed }}
    SEMI JOIN (FROM {{ views }} WHERE list_contains(uses, 'banded')) USING (candidate)
    UNION ALL
    SELECT -reading, row_id, unnest(words)
    FROM {{ tokens }}
    SEMI JOIN (FROM {{ text_readings }} WHERE place = 1) USING (reading)
),
nbsql_by_class AS (
    SELECT held_out_fold, classes, parent, value, k, round(sum(n), 4) AS n
    FROM (
        SELECT parent, value, reach, k, sum({{ nbsql.as_float('weight / usual_weight') }}) AS n
        FROM nbsql_parent_values
        JOIN {{ sample }} USING (row_id)
        WHERE value IS NOT NULL
        GROUP BY ALL
    )
    JOIN {{ splits }} ON {{ nbsql.may_be_counted('1 << held_out_fold') }}
    GROUP BY held_out_fold, classes, parent, value, k
)
SELECT held_out_fold, parent, value, [coalesce(ns[list_position(ks, k)], 0) FOR k IN range(1, classes + 1)] AS counts, list_sum(counts) AS rows
FROM (SELECT held_out_fold, classes, parent, value, list(k) AS ks, list(n) AS ns FROM nbsql_by_class GROUP BY ALL)
{%- endmacro %}

{# The log loss that is saved by telling the rows of `part` from the rest of `whole`. Each is a list of the rows in each class. #}
{% macro entropy_saved(part, whole) -%}
round({{ nbsql.log_likelihood(part) }} + {{ nbsql.log_likelihood(nbsql.less(whole, part)) }} - {{ nbsql.log_likelihood(whole) }}, 4)
{%- endmacro %}

{% macro log_likelihood(counts) -%}
(list_sum([nbsql__n * ln(greatest(nbsql__n, 1e-9)) FOR nbsql__n IN {{ counts }}]) - list_sum({{ counts }}) * ln(greatest(list_sum({{ counts }}), 1e-9)))
{%- endmacro %}

{% macro less(counts, others) %}list_transform({{ counts }}, lambda nbsql__m, nbsql__k: nbsql__m - {{ others }}[nbsql__k]){% endmacro %}

{# (held_out_fold, parent, whole): the sum of each parent's `counts`. #}
{% macro parent_totals(counts) -%}
(
    SELECT held_out_fold, parent, list(n ORDER BY k) AS whole
    FROM (
        SELECT held_out_fold, parent, k, sum(n) AS n
        FROM (SELECT held_out_fold, parent, generate_subscripts(counts, 1) AS k, unnest(counts) AS n FROM {{ counts }})
        GROUP BY ALL
    )
    GROUP BY ALL
)
{%- endmacro %}

{# (held_out_fold, parent, cuts, edges, has_missing, gain) for each number. A cut c parts the parent's bins below c from the others.

   Each step of the recursion adds the cut that saves most, while that is more than chance would save. A cut pays a little for each digit
   of its edge, and that of a monotone column must go the right way. One that saves very much may leave a band as small as a category's. #}
{% macro number_bands(splits, counts, views, columns) -%}
WITH RECURSIVE nbsql_numbers AS MATERIALIZED (
    SELECT
        s.*, v.candidate AS parent, subject, subject_key, family,
        [setting.n FOR setting IN settings IF setting.part = 'edge'] AS fine_edges,
        coalesce(m.rows >= category_rows, false) AND (bands > 2 OR len(fine_edges) = 0) AS has_missing,
        CASE WHEN has_missing THEN {{ nbsql.entropy_saved('m.counts', 'whole') }} - (classes - 1) / 2 ELSE 0 END AS gain
    FROM {{ views }} AS v
    JOIN (SELECT column_name, subject, subject_key, family FROM {{ columns }}) USING (column_name)
    JOIN {{ nbsql.parent_totals(counts) }} AS t ON t.parent = v.candidate
    JOIN {{ splits }} AS s USING (held_out_fold)
    LEFT JOIN {{ counts }} AS m ON m.held_out_fold = s.held_out_fold AND m.parent = v.candidate AND m.value = '-1'
    WHERE v.reads = 'bin'
),
nbsql_places AS MATERIALIZED (
    SELECT
        held_out_fold, parent, place,
        any_value(digits) AS digits,
        list(below ORDER BY k) AS below
    FROM (
        SELECT
            held_out_fold, p.parent, place, k,
            {{ nbsql.edge_digits('fine_edges[place]', "family = 'time'") }} AS digits,
            sum(coalesce(counts[k], 0)) OVER (PARTITION BY held_out_fold, p.parent, k ORDER BY place) AS below
        FROM (SELECT held_out_fold, parent, family, fine_edges, classes, unnest(range(len(fine_edges) + 2)) AS place FROM nbsql_numbers) AS p
        LEFT JOIN (SELECT *, TRY_CAST(value AS INT) + 1 AS place FROM {{ counts }} WHERE value <> '-1') USING (held_out_fold, parent, place)
        CROSS JOIN unnest(range(1, classes + 1)) AS nbsql_classes(k)
    )
    GROUP BY held_out_fold, parent, place
),
nbsql_cutting(held_out_fold, parent, ends, gain) AS (
    SELECT held_out_fold, parent, [0, len(fine_edges) + 1], CAST(gain AS DOUBLE) FROM nbsql_numbers
    UNION ALL
    SELECT held_out_fold, parent, list_sort(ends || [place]), gain + saved - by_chance
    FROM (
        SELECT
            c.*, here.place, here.digits, band_rows, category_rows, subject, subject_key,
            {{ nbsql.less('here.below', 'low.below') }} AS lower_part,
            {{ nbsql.less('high.below', 'low.below') }} AS whole,
            {{ nbsql.entropy_saved('lower_part', 'whole') }} AS saved,
            (classes - 1) / 2 + ln(len(fine_edges)) / 2 AS by_chance
        FROM nbsql_cutting AS c
        JOIN nbsql_numbers USING (held_out_fold, parent)
        JOIN nbsql_places AS here USING (held_out_fold, parent)
        JOIN nbsql_places AS low ON {{ nbsql.same_keys('low', 'c', ['held_out_fold', 'parent']) }}
            AND low.place = list_max([e FOR e IN ends IF e < here.place])
        JOIN nbsql_places AS high ON {{ nbsql.same_keys('high', 'c', ['held_out_fold', 'parent']) }}
            AND high.place = list_min([e FOR e IN ends IF e >= here.place])
        WHERE len(ends) + CAST(has_missing AS INT) <= bands AND len(fine_edges) > 0
    )
    WHERE saved > by_chance
        AND least(list_sum(lower_part), list_sum(whole) - list_sum(lower_part)) >= CASE WHEN saved > 20 THEN category_rows ELSE band_rows END
        AND (subject_key IS NULL OR lower_part[subject] / list_sum(lower_part) < whole[subject] / list_sum(whole))
    QUALIFY row_number() OVER (PARTITION BY held_out_fold, parent ORDER BY saved - digits * (0.5 + saved / 20) DESC, place) = 1
)
SELECT held_out_fold, parent, ends[2:-2] AS cuts, [fine_edges[cut] FOR cut IN cuts] AS edges, has_missing, c.gain
FROM nbsql_cutting AS c
JOIN nbsql_numbers USING (held_out_fold, parent)
WHERE len(ends) > 2 OR has_missing
QUALIFY row_number() OVER (PARTITION BY held_out_fold, parent ORDER BY len(ends) DESC, c.gain DESC) = 1
{%- endmacro %}

{# (held_out_fold, parent, listed, gain) for each category and text: the values that get a band.

   A category lists its common values, or the most telling of them, and (other) if the rest are not too few. A text lists the words that
   tell far more than chance would: as many for each class as a term has bands, as if there were at least five classes. #}
{% macro value_bands(splits, counts, views) -%}
WITH nbsql_values AS (
    SELECT
        held_out_fold, parent, value, rows, bands, classes, category_rows,
        parent < 0 AS is_text,
        list_sum(whole) AS all_rows,
        {{ nbsql.entropy_saved('counts', 'whole') }} - (classes - 1) / 2 AS gain
    FROM {{ counts }}
    JOIN {{ nbsql.parent_totals(counts) }} USING (held_out_fold, parent)
    JOIN {{ splits }} USING (held_out_fold)
    WHERE parent NOT IN (SELECT candidate FROM {{ views }} WHERE reads = 'bin')
        AND value <> {{ nbsql.other_key() }}
        AND rows >= CASE WHEN parent < 0 THEN fewest_rows / 2 ELSE category_rows END
),
nbsql_ranked_values AS (
    SELECT
        *,
        row_number() OVER (own ORDER BY gain DESC, value) AS rank,
        count(*) OVER own <= bands AND all_rows - sum(rows) OVER own < category_rows AS needs_no_pool
    FROM nbsql_values
    WHERE NOT is_text OR gain > 3 + classes / 2
    WINDOW own AS (PARTITION BY held_out_fold, parent)
)
SELECT
    held_out_fold, parent,
    list(value ORDER BY value) || CASE WHEN is_text OR needs_no_pool THEN [] ELSE [{{ nbsql.other_key() }}] END AS listed,
    sum(gain) AS gain
FROM nbsql_ranked_values
WHERE rank <= CASE WHEN is_text THEN bands * greatest(classes, 5) WHEN needs_no_pool THEN bands ELSE bands - 1 END
GROUP BY held_out_fold, parent, is_text, needs_no_pool
HAVING count(*) > 1 OR is_text OR NOT needs_no_pool
{%- endmacro %}

{# The candidates, as in views.sql, each with its held_out_fold, its parent, and its `cuts` or its `listed` values. Where a column can
   be read in several ways, as a time can, the way that saves most is taken. The more rows there are, the more a
   column must save to be worth its lines. #}
{% macro plain_views(number_bands, value_bands, views, text_readings, sample) -%}
WITH nbsql_parents AS (
    SELECT candidate AS parent, column_name, kind, reads, settings FROM {{ views }}
    UNION ALL
    SELECT -reading, column_name, 'presence', 'tokens', settings || {{ nbsql.row_smoothing(sample) }} FROM {{ text_readings }}
)
SELECT
    column_name AS feature,
    column_name, kind, reads,
    list_concat(
        {{ nbsql.edge_settings('edges') }},
        [{{ nbsql.own_setting('band', 'value') }} FOR value IN listed],
        [s FOR s IN settings IF s.part <> 'edge' AND (s.part <> 'missing' OR has_missing IS NOT false)]
    ) AS settings,
    ['alone'] AS uses,
    CASE WHEN parent < 0 THEN CAST((held_out_fold + 1) * 1000000 - parent AS INT) END AS reading,
    held_out_fold, parent, cuts, listed
FROM (FROM {{ number_bands }} UNION ALL BY NAME FROM {{ value_bands }})
JOIN nbsql_parents USING (parent)
WHERE gain > (SELECT ln(greatest(count(*), 1)) - 6 FROM {{ sample }})
QUALIFY row_number() OVER (PARTITION BY held_out_fold, column_name ORDER BY round(gain, 3) DESC, parent) = 1
{%- endmacro %}

{# (candidate, row_id, value): the band in which each of those puts each row. A value that its split never met is missing, as it would
   be to a model. #}
{% macro banded_values(observed, candidates, counts) -%}
WITH nbsql_mapping AS (
    SELECT candidate, value, CASE
        WHEN reads = 'bin' AND value = '-1' THEN CASE WHEN {{ nbsql.setting_number('missing') }} = 1 THEN value END
        WHEN reads = 'bin' THEN CAST(len([cut FOR cut IN cuts IF cut <= TRY_CAST(value AS INT)]) AS VARCHAR)
        WHEN list_contains(listed, value) THEN value
        WHEN list_contains(listed, {{ nbsql.other_key() }}) THEN {{ nbsql.other_key() }}
    END AS band
    FROM {{ candidates }}
    JOIN {{ counts }} USING (held_out_fold, parent)
    WHERE parent > 0
)
SELECT c.candidate, row_id, band AS value
FROM {{ observed }} AS o
JOIN ({{ nbsql.few('SELECT candidate, parent FROM ' ~ candidates ~ ' WHERE parent > 0') }}) AS c ON c.parent = o.candidate
LEFT JOIN nbsql_mapping AS b ON b.candidate = c.candidate AND b.value = o.value
{%- endmacro %}

{# The token that stands for all the words that are not listed. It is counted, and never scored. #}
{% macro unlisted_token() %}0{% endmacro %}

{# The rows of `tokens`, and those of each plain candidate, in which a word's token is its place in the list. #}
{% macro with_listed_tokens(tokens, candidates) -%}
(
    SELECT reading, row_id, tokens, amounts FROM {{ tokens }}
    UNION ALL
    SELECT c.reading, row_id, [CAST(coalesce(list_position(listed, word), {{ nbsql.unlisted_token() }}) AS UINTEGER) FOR word IN words], amounts
    FROM {{ tokens }} AS t
    JOIN {{ candidates }} AS c ON c.parent = -t.reading
)
{%- endmacro %}
