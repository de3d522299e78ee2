{# The search, as a list of steps. Each step is one query that makes one relation from earlier ones.

       source --draw--> sample --propose--> candidates --count--> terms --fit--> weights --judge--> settings
                                                ^                                   |
                                                +------ grow, from the mistakes ----+

   nb_tune and dbt chain the steps as CTEs, and Python runs them one at a time as temporary tables. A front begins with
     nbsql_given          the options
     nbsql_defined        the settings that `train` would use
     nbsql_lengths        (column_name, family, length): the mean characters in each feature column
     nbsql_readers        where each column is in a source_row, and nbsql_matching with it: see nbsql.runtime_readers
   A step that has no query needs the whole source, so the front makes that relation too:
     nbsql_class_sizes    see nbsql.sizes_of_classes
     nbsql_drawn          (drawn_id, class_key, group_key, weight, entity, time, gap, decay_time, excluded, source_row): the
                          rows for the sample. Their weights have yet to decay.
     nbsql_ratios         (column_name, ratio) for the suspects among nbsql_profiles: see nbsql.values_per_row
     nbsql_source_counts  what nbsql_counting_plan asks for: see nbsql.category_counts
     nbsql_zones          (name, zone) for the columns of times that have one
   Those steps must come early. DuckDB does not estimate sizes beyond about sixty CTEs, and might then hold the source
   in memory.

   The opening steps run once. The steps of a round then run for each of nbsql.rounds, and add to a history of fits,
   from which the closing steps choose. The columns of each relation are given above the macro that makes it, and
   CONTRIBUTING.md has a glossary. #}

{# A step is `large` if it may have more rows than the sample. Its `title` is shown as progress. #}
{% macro step(relation, query=none, title=none, large=false) %}
    {{ return({'relation': relation, 'query': query, 'title': title, 'large': large}) }}
{% endmacro %}

{# The steps before the rounds. They end with the history that the rounds add to. #}
{% macro opening_steps() %}
    {{ return(nbsql.drawing_steps() + nbsql.proposing_steps() + nbsql.counting_steps() + nbsql.baseline_steps()) }}
{% endmacro %}

{% macro drawing_steps() %}
    {{ return([
        nbsql.step('nbsql_class_sizes'),
        nbsql.step('nbsql_budget',
            nbsql.sample_budget(nbsql.checked_classes('nbsql_class_sizes', 'nbsql_defined'), 'nbsql_lengths', 'nbsql_defined')),
        nbsql.step('nbsql_draw_shares', nbsql.draw_shares('nbsql_class_sizes', 'nbsql_budget')),
        nbsql.step('nbsql_drawn', title='Drawing a sample'),
        nbsql.step('nbsql_textbook', nbsql.searched_textbook('nbsql_defined', 'nbsql_lengths')),
        nbsql.step('nbsql_raw_settings', nbsql.raw_settings('nbsql_textbook')),
        nbsql.step('nbsql_drawn_cells', nbsql.drawn_cells('nbsql_drawn', 'nbsql_raw_settings'), large=true),
        nbsql.step('nbsql_distinct_rows', nbsql.distinct_rows('nbsql_drawn', 'nbsql_drawn_cells', 'nbsql_textbook')),
        nbsql.step('nbsql_sample', nbsql.dealt_rows('nbsql_distinct_rows')),
        nbsql.step('nbsql_scheme', nbsql.fold_scheme('nbsql_sample', 'nbsql_budget')),
        nbsql.step('nbsql_classes', nbsql.sample_classes('nbsql_sample', 'nbsql_draw_shares')),
        nbsql.step('nbsql_sample_cells', nbsql.sample_cells('nbsql_drawn_cells', 'nbsql_sample'), large=true),
    ]) }}
{% endmacro %}

{% macro proposing_steps() %}
    {% set cells, sample, textbook = 'nbsql_sample_cells', 'nbsql_sample', 'nbsql_textbook' %}
    {{ return([
        nbsql.step('nbsql_profiles', nbsql.column_profiles(cells, textbook, 'nbsql_budget'), 'Sorting out the columns'),
        nbsql.step('nbsql_ratios'),
        nbsql.step('nbsql_directions', nbsql.directions(cells, sample, textbook)),
        nbsql.step('nbsql_sorted_columns', nbsql.sorted_columns('nbsql_profiles', 'nbsql_ratios', 'nbsql_directions')),
        nbsql.step('nbsql_counting_plan',
            nbsql.counting_plan('nbsql_sorted_columns', sample, 'nbsql_scheme', 'nbsql_budget')),
        nbsql.step('nbsql_source_counts', large=true),
        nbsql.step('nbsql_cautions', nbsql.cautions(cells, 'nbsql_sorted_columns', sample, 'nbsql_drawn')),
        nbsql.step('nbsql_zones'),
        nbsql.step('nbsql_proposed_views',
            nbsql.views('nbsql_sorted_columns', cells, sample, 'nbsql_scheme', 'nbsql_budget', 'nbsql_zones', textbook)),
        nbsql.step('nbsql_observed',
            nbsql.observed_values('nbsql_proposed_views', 'nbsql_drawn', sample, textbook), large=true),
        nbsql.step('nbsql_text_readings',
            nbsql.text_readings('nbsql_sorted_columns', 'nbsql_proposed_views', 'nbsql_lengths', 'nbsql_budget', textbook)),
        nbsql.step('nbsql_observed_tokens',
            nbsql.observed_tokens('nbsql_text_readings', cells, textbook), 'Reading the tokens', large=true),
        nbsql.step('nbsql_text_views',
            nbsql.text_views('nbsql_text_readings', 'nbsql_observed_tokens', sample, 'nbsql_budget', textbook)),
    ] + nbsql.banding_steps() + [
        nbsql.step('nbsql_candidates',
            nbsql.first_candidates('nbsql_proposed_views', 'nbsql_text_views', 'nbsql_plain_views', 'nbsql_text_readings', sample)),
        nbsql.step('nbsql_banded', nbsql.banded_values('nbsql_observed', 'nbsql_candidates', 'nbsql_parent_counts'), large=true),
        nbsql.step('nbsql_codes', nbsql.member_codes('nbsql_observed', 'nbsql_candidates')),
        nbsql.step('nbsql_coded_rows', nbsql.coded_rows('nbsql_observed', 'nbsql_codes', sample), large=true),
    ]) }}
{% endmacro %}

{# These give no rows unless the model is to be plain. #}
{% macro banding_steps() %}
    {% set splits, counts, views = 'nbsql_plain_splits', 'nbsql_parent_counts', 'nbsql_proposed_views' %}
    {{ return([
        nbsql.step(splits, nbsql.plain_splits('nbsql_sample', 'nbsql_scheme')),
        nbsql.step(counts,
            nbsql.parent_counts(splits, views, 'nbsql_observed', 'nbsql_text_readings', 'nbsql_observed_tokens', 'nbsql_sample'),
            large=true),
        nbsql.step('nbsql_number_bands', nbsql.number_bands(splits, counts, views, 'nbsql_sorted_columns')),
        nbsql.step('nbsql_value_bands', nbsql.value_bands(splits, counts, views)),
        nbsql.step('nbsql_plain_views',
            nbsql.plain_views('nbsql_number_bands', 'nbsql_value_bands', views, 'nbsql_text_readings', 'nbsql_sample')),
    ]) }}
{% endmacro %}

{% macro counting_steps() %}
    {% set values = '(FROM nbsql_observed UNION ALL BY NAME FROM nbsql_banded)' %}
    {% set tokens = nbsql.with_listed_tokens('nbsql_observed_tokens', 'nbsql_candidates') %}
    {% set candidates, sample, classes = 'nbsql_candidates', 'nbsql_sample', 'nbsql_classes' %}
    {% set scored, blocks, splits, models = 'nbsql_scored', 'nbsql_blocks', 'nbsql_splits', 'nbsql_fold_models' %}
    {% set numbers, means, textbook = 'nbsql_standard_numbers', 'nbsql_class_means', 'nbsql_textbook' %}
    {{ return([
        nbsql.step('nbsql_search_size',
            nbsql.search_size(sample, candidates, 'nbsql_observed_tokens', 'nbsql_scheme'), 'Counting the candidates'),
        nbsql.step(splits, nbsql.splits('nbsql_search_size', 'nbsql_budget')),
        nbsql.step(scored, nbsql.scored_rows(sample, 'nbsql_search_size', 'nbsql_scheme')),
        nbsql.step(blocks, nbsql.row_blocks(scored, 'nbsql_search_size')),
        nbsql.step(models, nbsql.fold_models(splits, scored, 'nbsql_scheme', 'nbsql_search_size')),
        nbsql.step('nbsql_unsampled',
            nbsql.unsampled_counts('nbsql_source_counts', candidates, 'nbsql_observed', sample, 'nbsql_scheme'),
            large=true),
        nbsql.step('nbsql_view_terms',
            nbsql.view_terms(
                candidates, values, 'nbsql_unsampled', sample, scored, splits, models, classes, textbook),
            large=true),
        nbsql.step('nbsql_token_terms',
            nbsql.token_terms(
                candidates, tokens, 'nbsql_sample_cells', sample, scored, splits, classes, textbook),
            large=true),
        nbsql.step('nbsql_embedding_terms',
            nbsql.embedding_terms(candidates, 'nbsql_sample_cells', sample, scored, models, classes, textbook), large=true),
        nbsql.step(numbers, nbsql.standard_numbers(candidates, 'nbsql_observed', 'nbsql_sample_cells'), large=true),
        nbsql.step(means, nbsql.class_means(numbers, sample, models, classes)),
        nbsql.step('nbsql_loadings', nbsql.loadings(candidates, numbers, means, sample)),
        nbsql.step('nbsql_projection_terms',
            nbsql.projection_terms(candidates, 'nbsql_loadings', numbers, means, scored, models, classes), large=true),
    ]) }}
{% endmacro %}

{# The models that need no fit begin the history. #}
{% macro baseline_steps() %}
    {% set terms, scored, size = nbsql.all_terms([]), 'nbsql_scored', 'nbsql_search_size' %}
    {{ return([
        nbsql.step('nbsql_boldness', nbsql.boldness(terms, 'nbsql_candidates', size)),
        nbsql.step('nbsql_rounds', nbsql.rounds_table()),
        nbsql.step('nbsql_fits',
            nbsql.simple_fits(
                'nbsql_candidates', terms, 'nbsql_sample', scored, 'nbsql_blocks', 'nbsql_splits', 'nbsql_classes', size),
            'Validating the textbook model'),
        nbsql.step('nbsql_margins', nbsql.fitted_margins('nbsql_fits', terms, scored, size), large=true),
        nbsql.step('nbsql_losses',
            nbsql.round_losses('nbsql_fits', 'nbsql_margins', 'nbsql_candidates', 'nbsql_classes')),
        nbsql.step('nbsql_grown', nbsql.nothing_grown()),
        nbsql.step('nbsql_grown_terms', 'FROM nbsql_view_terms LIMIT 0', large=true),
    ]) }}
{% endmacro %}

{# Each relation of the history, and what a round adds to it. #}
{% macro round_history() %}
    {{ return({
        'nbsql_grown': 'nbsql_newly_grown', 'nbsql_grown_terms': 'nbsql_new_terms',
        'nbsql_fits': 'nbsql_new_fit', 'nbsql_margins': 'nbsql_new_margins', 'nbsql_losses': 'nbsql_new_loss',
    }) }}
{% endmacro %}

{# The steps of one round. The front provides nbsql_round, its row of nbsql_rounds. A front that knows the round
   need pass only the `kinds` of candidate that it grows, which changes nothing but the time to plan the queries. #}
{% macro round_steps(kinds) %}
    {% set candidates, sample, scored = 'nbsql_candidates', 'nbsql_sample', 'nbsql_scored' %}
    {% set classes, size, rows = 'nbsql_classes', 'nbsql_search_size', 'nbsql_coded_rows' %}
    {% set round, leader, grown = 'nbsql_round', 'nbsql_leading_fit', 'nbsql_newly_grown' %}
    {% set terms = nbsql.all_terms(['nbsql_grown_terms', 'nbsql_new_terms']) %}
    {% set pool = nbsql.pool(round, leader, grown, candidates, 'nbsql_splits', classes) %}
    {{ return([
        nbsql.step(leader, nbsql.leading_fit(round, 'nbsql_fits', 'nbsql_losses', candidates, size)),
        nbsql.step(grown,
            nbsql.newly_grown(kinds, round, leader, 'nbsql_margins', 'nbsql_grown', candidates, 'nbsql_codes', rows, sample)),
        nbsql.step('nbsql_new_terms',
            nbsql.grown_terms(kinds, grown, rows, sample, scored, 'nbsql_fold_models', classes, 'nbsql_textbook') if kinds
                else 'FROM nbsql_view_terms LIMIT 0',
            large=true),
        nbsql.step('nbsql_pool',
            nbsql.penalised(pool, candidates, '(FROM nbsql_grown UNION ALL FROM nbsql_newly_grown)', 'nbsql_boldness', sample)),
        nbsql.step('nbsql_new_fit', nbsql.fit(round, 'nbsql_pool', terms, 'nbsql_blocks')),
        nbsql.step('nbsql_new_margins',
            nbsql.fitted_margins(nbsql.to_be_judged('nbsql_new_fit', round), terms, scored, size), large=true),
        nbsql.step('nbsql_new_loss', nbsql.round_losses('nbsql_new_fit', 'nbsql_new_margins', candidates, classes)),
    ]) }}
{% endmacro %}

{# The steps after the rounds. #}
{% macro closing_steps() %}
    {% set candidates, textbook, weights = 'nbsql_candidates', 'nbsql_textbook', 'nbsql_winning_weights' %}
    {% set turns, adjustments = 'nbsql_adjusting_turns', 'nbsql_adjusting_steps' %}
    {% set blended = nbsql.blended_margins(
        'nbsql_contenders', 'nbsql_fits', nbsql.all_terms(['nbsql_grown_terms']), 'nbsql_scored', 'nbsql_blocks', 'nbsql_search_size') %}
    {% set flat = nbsql.flat_columns('nbsql_directions', weights, candidates) %}
    {% set adjusted = nbsql.adjustment_settings(adjustments, turns, 'nbsql_verdict', candidates, 'nbsql_classes') %}
    {% set cautions = '(FROM nbsql_cautions UNION ALL ' ~ nbsql.flat_cautions(flat) ~ ')' %}
    {{ return([
        nbsql.step('nbsql_contenders', nbsql.contenders('nbsql_losses', 'nbsql_search_size'), 'Choosing the model'),
        nbsql.step(turns, nbsql.adjusting_turns('nbsql_fits', candidates, 'nbsql_sorted_columns', 'nbsql_margins')),
        nbsql.step(adjustments, nbsql.adjusting_steps(turns, 'nbsql_margins', 'nbsql_banded'), large=true),
        nbsql.step('nbsql_blended', nbsql.adjusted_margins(blended, adjustments), large=true),
        nbsql.step('nbsql_judged', nbsql.judged_rows('nbsql_blended', 'nbsql_classes', 'contender')),
        nbsql.step('nbsql_verdict', nbsql.verdict('nbsql_judged', 'nbsql_contenders', 'nbsql_scheme')),
        nbsql.step('nbsql_validated',
            nbsql.validated_scores('nbsql_verdict', 'nbsql_blended', 'nbsql_classes', 'nbsql_sample', textbook)),
        nbsql.step(weights,
            nbsql.winning_weights(
                'nbsql_verdict', 'nbsql_contenders', 'nbsql_fits', 'nbsql_splits', candidates, 'nbsql_sorted_columns',
                'nbsql_budget')),
        nbsql.step('nbsql_chosen',
            nbsql.chosen_features(weights, candidates, 'nbsql_grown', 'nbsql_loadings', 'nbsql_standard_numbers', flat, textbook)),
        nbsql.step('nbsql_notes', nbsql.validation_notes('nbsql_validated', 'nbsql_scheme', cautions, 'nbsql_sorted_columns')),
        nbsql.step('nbsql_tuned_settings',
            nbsql.tuned_settings(
                'nbsql_chosen', weights, 'nbsql_classes', '(FROM nbsql_notes UNION ALL ' ~ adjusted ~ ')', 'nbsql_sorted_columns',
                candidates, textbook)),
    ]) }}
{% endmacro %}

{# The terms of the first candidates, and those in the relations `more`. #}
{% macro all_terms(more) -%}
(FROM {{ (['nbsql_view_terms', 'nbsql_token_terms', 'nbsql_embedding_terms', 'nbsql_projection_terms'] + more) | join(' UNION ALL FROM ') }})
{%- endmacro %}
