"""Which tests `.ci/run` has time for. It leaves the rest to `make test-thorough`.

Each entry is a piece of a test's id. A whole test that takes too long is marked `thorough` where it stands.
"""

from collections import Counter

import pytest
import scenarios

# Tests whose cases differ only in data that other tests cover. CI runs one case in so many.
SAMPLED = {
    "test_a_categorical_is_categorical_whatever_its_values": 3,
    "test_a_class_is_found_by_its_value": 6,
    "test_a_damaged_model_is_refused": 2,
    "test_a_huge_model_agrees": 6,
    "test_a_key_is_named": 4,
    "test_a_locked_down_connection_does_everything": 2,
    "test_a_model_too_large_to_hold_densely_scores_the_same": 3,
    "test_a_rare_class_leads_with_its_ranking": 2,
    "test_a_stored_model_scores_as_it_did_in_sql": 3,
    "test_an_error_is_one_line": 2,
    "test_any_one_lost_row_is_noticed": 3,
    "test_backtests.py::test_the_sql_macros_agree": 4,
    "test_bad_options.py::test_command_line": 3,
    "test_bad_options.py::test_sql": 6,
    "test_blocks_of_classes_agree": 3,
    "test_cases.py::test_case[in_sql": 6,
    "test_codes_in_a_file_stay_as_typed": 3,
    "test_compiled_and_printed_queries_stop": 6,
    "test_contributions_add_up_to_the_odds_of_the_positive_class": 3,
    "test_cross_validation_equals_retraining": 2,
    "test_cuts.py::test_sql_says_the_same": 4,
    "test_decisions.py::test_the_same_in_sql": 6,
    "test_doubtful_columns_are_refused_only_when_used": 2,
    "test_each_fold_is_scored_by_the_model_of_the_right_rows": 2,
    "test_forgetting_down_to_zeros_equals_retraining[duck": 2,
    "test_it_gives_pythons_model": 3,
    "test_labels_keep_their_type_and_ties_go_to_the_first": 3,
    "test_labels_that_are_no_class_cannot_be_measured": 3,
    "test_long_decimals_stay_apart_in_sql": 3,
    "test_mistakes_have_readable_messages": 3,
    "test_no_mix_of_line_ends_loses_a_row": 4,
    "test_numbers_are_those_of_evaluate": 3,
    "test_one_row_after_another_equals_the_reference": 3,
    "test_others_are_read_as_python_does": 2,
    "test_printed_sql_gives_the_commands_result": 3,
    "test_quiet_last_weeks_do_not_set_it": 2,
    "test_reasons.py::test_sql_says_the_same": 6,
    "test_spark_connect.py::test_scores_equal_the_reference": 2,
    "test_spellings.py::test_training_options": 3,
    "test_split_by_gives_the_score_on_new_ones": 4,
    "test_splits.py::test_the_sql_macros_agree": 3,
    "test_sql_macros.py::test_cross_validation_equals_pythons": 3,
    "test_the_zone_of_a_type": 4,
    "test_they_count_once": 4,
    "test_translated_back_to_duckdb_it_equals_predict": 3,
    "test_unequal_settings_are_named": 2,
    "test_unique_text_is_read_for_its_evidence": 9,
}

# CI runs these on every scenario, and other tests on those of scenarios.CORE.
EVERY_SCENARIO = ("test_every_engine_writes_the_same_model_table", "test_plans.py::test_scores_equal_the_reference")

# nb_tune takes ten seconds or more on any table. CI runs it in these, of the tests that take the fixture `tune`.
TUNED_IN_SQL = ("test_a_leak_is_kept_and_named",)

# Spark and Trino take seconds to plan a query. Of the tests that all engines share, CI runs these there.
ON_SPARK_AND_TRINO = (
    "test_a_server_counts_stores_and_replaces_batches",
    "test_a_values_escape_codes_are_spelt_out_in_a_query",
    "test_into_replaces_a_table_only_on_success",
    "test_mistakes_are_errors",
    "test_exported_queries_run[{engine}-awkward",
    "test_every_part_counts_the_same_rows[{engine}-uuid",
    "test_scores_equal_the_reference[{engine}-weighted",
)
ON_SPARK = ("test_the_long_plan_agrees[spark-weighted",)

# What can differ on DuckDB 1.5: how the macros are bound, what a plan shows, how files and Python's objects are read,
# and the functions that each kind of query calls.
ON_OLD_DUCKDB = (
    "count/test_changing_sources.py",
    "count/test_counting.py::test_update_forget_and_merge",
    "engines/test_attached.py",
    "engines/test_connections.py",
    "engines/test_outputs.py",
    "files/test_csv_in_sql.py::test_the_model_is_pythons",
    "files/test_files_end_to_end.py",
    "files/test_limits.py",
    "fronts/test_sql_macros.py::test_every_scenario[weighted",
    "fronts/test_sql_macros.py::test_update_forget_and_merge",
    "fronts/test_sql_macros.py::test_verbs_equal_pythons",
    "measure/test_measures.py",
    "model/test_model.py",
    "score/test_plans.py",
    "score/test_snapshots.py",
    "tuning/test_trust.py::test_a_leak_is_kept_and_named",
)


def is_among(item, pieces, engine=""):
    return any(piece.format(engine=engine) in item.nodeid for piece in pieces)


def is_left_out(item):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    engine = given.get("engine", given.get("remote"))
    if engine in ("spark", "trino"):
        return not is_among(item, ON_SPARK_AND_TRINO + ON_SPARK * (engine == "spark"), engine)
    if given.get("tune") == "sql":
        return not is_among(item, TUNED_IN_SQL)
    scenario = getattr(given.get("scenario"), "name", None)
    return scenario in scenarios.BY_NAME.keys() - scenarios.CORE and not is_among(item, EVERY_SCENARIO)


def mark(items):
    cases = Counter()
    for item in items:
        if is_left_out(item):
            item.add_marker(pytest.mark.thorough)
        for piece, step in SAMPLED.items():
            if piece in item.nodeid and not item.get_closest_marker("thorough"):
                if cases[piece] % step:
                    item.add_marker(pytest.mark.thorough)
                cases[piece] += 1
        if is_among(item, ON_OLD_DUCKDB):
            item.add_marker(pytest.mark.old_duckdb)
