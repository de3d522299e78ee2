{# Everything that differs between engines. default.sql holds the usual spelling; an engine's file, its differences. #}

{# Names, constants and types. #}
{% macro identifier(name) %}{{ adapter.dispatch('identifier', 'nbsql')(name) }}{% endmacro %}
{% macro literal(text) %}{{ adapter.dispatch('literal', 'nbsql')(text | string) }}{% endmacro %}
{% macro real(number) %}{{ adapter.dispatch('real', 'nbsql')(number | float | string) }}{% endmacro %}
{% macro as_text(x) %}{{ adapter.dispatch('as_text', 'nbsql')(x) }}{% endmacro %}
{% macro any_text(x, type) %}{{ adapter.dispatch('any_text', 'nbsql')(x, type) }}{% endmacro %}
{% macro as_integer(x) %}{{ adapter.dispatch('as_integer', 'nbsql')(x) }}{% endmacro %}
{% macro as_real(x) %}{{ adapter.dispatch('as_real', 'nbsql')(x) }}{% endmacro %}
{% macro type_aliases() %}{{ return(adapter.dispatch('type_aliases', 'nbsql')()) }}{% endmacro %}
{% macro column_listing(relation) %}{{ adapter.dispatch('column_listing', 'nbsql')(relation) }}{% endmacro %}
{% macro label_rank(label, type) %}{{ adapter.dispatch('label_rank', 'nbsql')(label, type) }}{% endmacro %}

{# Numbers and times. #}
{% macro parsed_real(text, name) %}{{ adapter.dispatch('parsed_real', 'nbsql')(text, name) }}{% endmacro %}
{% macro is_finite(x) %}{{ adapter.dispatch('is_finite', 'nbsql')(x) }}{% endmacro %}
{% macro is_usual(x) %}{{ adapter.dispatch('is_usual', 'nbsql')(x) }}{% endmacro %}
{% macro fewest_digits(text) %}{{ adapter.dispatch('fewest_digits', 'nbsql')(text) }}{% endmacro %}
{% macro fixed_point(text) %}{{ adapter.dispatch('fixed_point', 'nbsql')(text) }}{% endmacro %}
{% macro from_hex(digits) %}{{ adapter.dispatch('from_hex', 'nbsql')(digits) }}{% endmacro %}
{% macro extreme(which, items) %}{{ adapter.dispatch('extreme', 'nbsql')(which, items) }}{% endmacro %}
{% macro flushed(x, below='1e-54') %}{{ adapter.dispatch('flushed', 'nbsql')(x, below) }}{% endmacro %}
{% macro bin_number(text) %}{{ adapter.dispatch('bin_number', 'nbsql')(text) }}{% endmacro %}
{% macro raised(x) %}{{ adapter.dispatch('raised', 'nbsql')(x) }}{% endmacro %}
{% macro exponential(x) %}{{ adapter.dispatch('exponential', 'nbsql')(x) }}{% endmacro %}
{% macro stable_moments(x) %}{{ return(adapter.dispatch('stable_moments', 'nbsql')(x)) }}{% endmacro %}
{% macro about_distinct(x) %}{{ adapter.dispatch('about_distinct', 'nbsql')(x) }}{% endmacro %}
{% macro utc(x, type) %}{{ adapter.dispatch('utc', 'nbsql')(x, type) }}{% endmacro %}
{% macro local(x, zone) %}{{ adapter.dispatch('local', 'nbsql')(x, zone) }}{% endmacro %}
{% macro parsed_time(text, zoned) %}{{ adapter.dispatch('parsed_time', 'nbsql')(text, zoned) }}{% endmacro %}
{% macro epoch(x) %}{{ adapter.dispatch('epoch', 'nbsql')(x) }}{% endmacro %}
{% macro from_epoch(x) %}{{ adapter.dispatch('from_epoch', 'nbsql')(x) }}{% endmacro %}
{% macro time_text(x) %}{{ adapter.dispatch('time_text', 'nbsql')(x) }}{% endmacro %}
{% macro time_part(part, x) %}{{ adapter.dispatch('time_part', 'nbsql')(part, x) }}{% endmacro %}

{# Text. #}
{% macro nfc(x) %}{{ adapter.dispatch('nfc', 'nbsql')(x) }}{% endmacro %}
{% macro nfc_up_front() %}{{ return(adapter.dispatch('nfc_up_front', 'nbsql')()) }}{% endmacro %}
{% macro lower_case(x) %}{{ adapter.dispatch('lower_case', 'nbsql')(x) }}{% endmacro %}
{% macro uncollated(x, declared) %}{{ adapter.dispatch('uncollated', 'nbsql')(x, declared) }}{% endmacro %}
{% macro plain_text(x) %}{{ adapter.dispatch('plain_text', 'nbsql')(x) }}{% endmacro %}
{% macro bytewise(x) %}{{ adapter.dispatch('bytewise', 'nbsql')(x) }}{% endmacro %}
{% macro is_ascii(x) %}{{ adapter.dispatch('is_ascii', 'nbsql')(x) }}{% endmacro %}
{% macro md5_hex(text) %}{{ adapter.dispatch('md5_hex', 'nbsql')(text) }}{% endmacro %}
{% macro piece(text, position) %}{{ adapter.dispatch('piece', 'nbsql')(text, position) }}{% endmacro %}
{% macro substitute(x, pattern, replacement) %}{{ adapter.dispatch('substitute', 'nbsql')(x, pattern, replacement) }}{% endmacro %}
{% macro matches(x, pattern) %}{{ adapter.dispatch('matches', 'nbsql')(x, pattern) }}{% endmacro %}
{% macro code_points(ranges) %}{{ adapter.dispatch('code_points', 'nbsql')(ranges) }}{% endmacro %}
{% macro token_regex() %}{{ adapter.dispatch('token_regex', 'nbsql')() }}{% endmacro %}
{% macro own_pattern(pattern) %}{{ return(adapter.dispatch('own_pattern', 'nbsql')(pattern)) }}{% endmacro %}
{% macro foreign_syntax() %}{{ return(adapter.dispatch('foreign_syntax', 'nbsql')()) }}{% endmacro %}

{# Lists and maps. #}
{% macro listing(items) %}{{ adapter.dispatch('listing', 'nbsql')(items) }}{% endmacro %}
{% macro list_of(items) %}{{ adapter.dispatch('list_of', 'nbsql')(items) }}{% endmacro %}
{% macro reals(numbers) %}{{ adapter.dispatch('reals', 'nbsql')(numbers) }}{% endmacro %}
{% macro edges_below(x, edges, earlier, size, most) %}{{ adapter.dispatch('edges_below', 'nbsql')(x, edges, earlier, size, most) }}{% endmacro %}
{% macro split(x, separator) %}{{ adapter.dispatch('split', 'nbsql')(x, separator) }}{% endmacro %}
{% macro joined(list) %}{{ adapter.dispatch('joined', 'nbsql')(list) }}{% endmacro %}
{% macro text_list(list) %}{{ adapter.dispatch('text_list', 'nbsql')(list) }}{% endmacro %}
{% macro real_list(x, name, family) %}{{ adapter.dispatch('real_list', 'nbsql')(x, name, family) }}{% endmacro %}
{% macro without_blanks(list) %}{{ adapter.dispatch('without_blanks', 'nbsql')(list) }}{% endmacro %}
{% macro without_repeats(list) %}{{ adapter.dispatch('without_repeats', 'nbsql')(list) }}{% endmacro %}
{% macro size(list) %}{{ adapter.dispatch('size', 'nbsql')(list) }}{% endmacro %}
{% macro runs(list, length, separator) %}{{ adapter.dispatch('runs', 'nbsql')(list, length, separator) }}{% endmacro %}
{% macro ends(list, first, last, mark) %}{{ adapter.dispatch('ends', 'nbsql')(list, first, last, mark) }}{% endmacro %}
{% macro no_texts() %}{{ adapter.dispatch('no_texts', 'nbsql')() }}{% endmacro %}
{% macro in_order(x, place) %}{{ adapter.dispatch('in_order', 'nbsql')(x, place) }}{% endmacro %}
{% macro map_tokens(map) %}{{ adapter.dispatch('map_tokens', 'nbsql')(map) }}{% endmacro %}
{% macro map_amounts(map) %}{{ adapter.dispatch('map_amounts', 'nbsql')(map) }}{% endmacro %}

{# Structs and JSON. #}
{% macro struct_field(struct, name) %}{{ adapter.dispatch('struct_field', 'nbsql')(struct, name) }}{% endmacro %}
{% macro json_spellings() %}{{ return(adapter.dispatch('json_spellings', 'nbsql')()) }}{% endmacro %}

{# Rows. unnest goes in a select list and turns one row into several; unnesting ends the FROM of that query. #}
{% macro unnest(names, lists) %}{{ adapter.dispatch('unnest', 'nbsql')(names, lists) }}{% endmacro %}
{% macro unnesting(names, lists) %}{{ adapter.dispatch('unnesting', 'nbsql')(names, lists) }}{% endmacro %}
{% macro constant_rows(names, rows) %}{{ adapter.dispatch('constant_rows', 'nbsql')(names, rows) }}{% endmacro %}
{% macro set_id(columns) %}{{ adapter.dispatch('set_id', 'nbsql')(columns) }}{% endmacro %}
{% macro row_id(job, features) %}{{ adapter.dispatch('row_id', 'nbsql')(job, features) }}{% endmacro %}
{% macro any_row_id() %}{{ adapter.dispatch('any_row_id', 'nbsql')() }}{% endmacro %}
{% macro once_per_id(relation) %}{{ adapter.dispatch('once_per_id', 'nbsql')(relation) }}{% endmacro %}
{% macro crowded(columns) %}{{ return(adapter.dispatch('crowded', 'nbsql')(columns)) }}{% endmacro %}
{% macro carry_all(alias) %}{{ adapter.dispatch('carry_all', 'nbsql')(alias) }}{% endmacro %}
{% macro carried_all(alias) %}{{ adapter.dispatch('carried_all', 'nbsql')(alias) }}{% endmacro %}
{% macro all_but(query, names) %}{{ adapter.dispatch('all_but', 'nbsql')(query, names) }}{% endmacro %}

{# Plans and errors. #}
{% macro stored(yes) %}{{ adapter.dispatch('stored', 'nbsql')(yes) }}{% endmacro %}
{% macro can_store() %}{{ return(adapter.dispatch('can_store', 'nbsql')()) }}{% endmacro %}
{% macro storing_condition() %}{{ adapter.dispatch('storing_condition', 'nbsql')() }}{% endmacro %}
{% macro plan_of(query) %}{{ adapter.dispatch('plan_of', 'nbsql')(query) }}{% endmacro %}
{% macro is_unsteady(plan) %}{{ return(adapter.dispatch('is_unsteady', 'nbsql')(plan)) }}{% endmacro %}
{% macro copies_ctes() %}{{ return(adapter.dispatch('copies_ctes', 'nbsql')()) }}{% endmacro %}
{% macro vectorised() %}{{ return(adapter.dispatch('vectorised', 'nbsql')()) }}{% endmacro %}
{% macro fence() %}{{ adapter.dispatch('fence', 'nbsql')() }}{% endmacro %}
{% macro for_workers(relation, columns, alias) %}{{ adapter.dispatch('for_workers', 'nbsql')(relation, columns, alias) }}{% endmacro %}
{% macro scans_at_once() %}{{ return(adapter.dispatch('scans_at_once', 'nbsql')()) }}{% endmacro %}
{% macro small(aliases, lookups=[]) %}{{ adapter.dispatch('small', 'nbsql')(aliases, lookups) }}{% endmacro %}
{% macro wide_limits() %}{{ return(adapter.dispatch('wide_limits', 'nbsql')()) }}{% endmacro %}
{% macro unfit_settings() %}{{ return(adapter.dispatch('unfit_settings', 'nbsql')()) }}{% endmacro %}
{% macro fail(message) %}{{ adapter.dispatch('fail', 'nbsql')(message) }}{% endmacro %}
