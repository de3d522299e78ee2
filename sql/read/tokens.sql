{# How a text, a list or a map becomes rows of (value, amount). #}

{# A token column, ready to tokenise: NULL when missing. #}
{% macro document(column) -%}
{% if column.type == 'list' %}{{ nbsql.text_list(column.sql) }}
{%- elif column.type == 'map' %}{{ column.sql }}
{%- elif column.type == 'number' %}{{ nbsql.key(column) }}
{%- else %}{{ column.sql if column.type == 'text' else nbsql.as_text(column.sql) }}{% endif %}
{%- endmacro %}

{% macro folded(text) %}{{ nbsql.lower_case(nbsql.as_seen(text)) }}{% endmacro %}

{# A text as a person sees it: without invisible characters, and in NFC. NFC comes last, because such a character may stand
   between a letter and its accent. Few texts hold one, so the rest are only searched. #}
{% macro as_seen(text, is_nfc=false) -%}
{% set sets = nbsql.invisible_sets() -%}
CASE
        WHEN {{ nbsql.is_ascii(text) }} THEN {{ text }}
        WHEN {{ nbsql.substitute(text, '[' ~ sets.idle ~ sets.useful ~ ']', '') }} = {{ text }}
            THEN {{ text if is_nfc else nbsql.nfc(text) }}
        ELSE {{ nbsql.nfc(nbsql.without_invisibles(text, sets)) }}
    END
{%- endmacro %}

{# Drops the idle characters, and then each useful one that is not where it is needed. RE2 cannot look behind, so a needed
   one is matched along with its neighbour, and both are put back. #}
{% macro without_invisibles(text, sets) -%}
{% set needed = [
    '[{joining}][{joiners}]+',
    '[{unspaced}][{space}{joiners}]+',
    '[{space}][{unspaced}][{space}{joiners}]*',
    '[{emoji}][{emoji_parts}]+',
    '[0-9#*][{emoji_parts}][{keycap}]',
] | join('|') -%}
{% set pattern = ('(' ~ needed ~ ')|[{useful}]').format(**sets) -%}
{{ nbsql.substitute(nbsql.substitute(text, '[' ~ sets.idle ~ ']', ''), pattern, '\\1') }}
{%- endmacro %}

{# Sets of characters, each for the inside of a character class. The first two are Unicode's default ignorable code points.
     idle         those that spell nothing: soft hyphens, word joiners, marks of direction, fillers and the like
     useful       those that some scripts or emoji need, which are the next three
     space        the zero-width space
     joiners      the zero-width joiner and non-joiner, and Mongolian's selectors and vowel separator
     emoji_parts  the zero-width joiner, the selectors of text or picture, and the tags of flags
     joining      the scripts that spell with joiners: Arabic and its neighbours, the Indic scripts, Mongolian and Adlam
     unspaced     the scripts whose words a zero-width space divides: Thai, Lao, Tibetan, Myanmar, Khmer, Tai, Balinese, Javanese #}
{% macro invisible_sets() %}
    {% set sets = {} %}
    {% for name, ranges in {
        'idle': 'ad 34f 61c 115f-1160 17b4-17b5 200e-200f 202a-202e 2060-206f 3164 fe00-fe0d feff ffa0 fff0-fff8
            1bca0-1bca3 1d173-1d17a e0000-e001f e0080-e0fff',
        'useful': '180b-180f 200b-200d fe0e-fe0f e0020-e007f',
        'space': '200b',
        'joiners': '180b-180f 200c-200d',
        'emoji_parts': '200d fe0e-fe0f e0020-e007f',
        'joining': '600-dff 1800-18af a840-a8ff fb50-fdff fe70-fefc 11000-11fff 1e900-1e95f',
        'unspaced': 'e00-109f 1780-17ff 1950-19ff 1a20-1aaf 1b00-1b7f a980-a9ff aa60-aadf',
        'emoji': 'a9 ae 203c 2049 2122 2139 2194-2199 21a9-21aa 231a-2328 23cf-23fa 24c2 25aa-27bf 2934-2935 2b05-2b55
            3030 303d 3297 3299 1f000-1faff',
        'keycap': '20e3',
    }.items() %}
        {% do sets.update({name: nbsql.code_points(ranges)}) %}
    {% endfor %}
    {{ return(sets) }}
{% endmacro %}

{# The words of a folded text, possibly with blanks among them. In ASCII it is twice as fast to blank out the
   punctuation and split on spaces as to match each word. #}
{% macro words(text) -%}
CASE WHEN {{ nbsql.is_ascii(text) }} THEN {{ nbsql.split(nbsql.substitute(text, '[^a-z0-9 ]+', ' '), ' ') }}
        ELSE {{ nbsql.matches(text, nbsql.literal(nbsql.token_regex())) }} END
{%- endmacro %}

{# The token_pattern that stands for nbsql.words_and_symbols. No engine could read it as a regular expression. #}
{% macro symbols_pattern() %}(?symbols){% endmacro %}

{# Lao, Myanmar and Khmer, which have no spaces between words, for a character class. #}
{% macro unspaced_scripts() %}{{ '\u0e80-\u0eff\u1000-\u109f\u1780-\u17ff' }}{% endmacro %}

{# The words, names such as c++ and c#, and each other character that is no space. The selector that makes a sign an emoji
   is a mark, which would join the next word. As in nbsql.words, there may be blanks. #}
{% macro words_and_symbols(text) -%}
{% set pattern = '[a-z](?:[+][+]|#)|%s|[^ \t\n\r\u00a0\u3000]' -%}
{% set spaced = nbsql.substitute('replace(' ~ text ~ ", '\ufe0f', ' ')", '([' ~ nbsql.unspaced_scripts() ~ '])', ' \\1 ') -%}
CASE WHEN {{ nbsql.is_ascii(text) }} THEN CASE WHEN {{ text }} LIKE '%++%' OR {{ text }} LIKE '%#%' THEN {{ nbsql.matches(text, nbsql.literal(pattern | format('[a-z0-9]+'))) }}
            ELSE {{ nbsql.split(nbsql.substitute(text, '[\t\n\r]|([^a-z0-9 \t\n\r])', ' \\1 '), ' ') }} END
        ELSE {{ nbsql.matches(spaced, nbsql.literal(pattern | format(nbsql.token_regex()))) }} END
{%- endmacro %}

{# The characters of the words, with one space between words and at each end. #}
{% macro characters(words) %}{{ nbsql.split("' ' || nullif(" ~ nbsql.joined(words) ~ ", '') || ' '", '') }}{% endmacro %}

{# The Unicode classes that every engine has, or is given. #}
{% macro portable_classes() %}{{ return(['L', 'M', 'N', 'Nd', 'Z']) }}{% endmacro %}

{% macro check_pattern(pattern) %}
    {% set parts = [pattern | replace('\\\\', '') | replace('\\.', '') | replace('\\|', '')] %}
    {% for name in nbsql.portable_classes() %}{% do parts.append(parts[-1] | replace('\\p{' ~ name ~ '}', 'x')) %}{% endfor %}
    {% set bare = parts[-1] %}
    {# Inside brackets, a dot and a bar are plain characters. #}
    {% set outside = [] %}
    {% for piece in bare.split('[') %}{% do outside.append(piece if loop.first else piece.partition(']')[2]) %}{% endfor %}
    {% for syntax in nbsql.foreign_syntax() if syntax in (outside | join if syntax in '.|' else bare) %}
        {{ nbsql.refuse('token_pattern holds "' ~ syntax ~ '", which this engine reads differently from the others. Spell it another way, or pass lists of tokens.') }}
    {% endfor %}
{% endmacro %}

{# CTEs that end in nbsql_tokens_<i>: the columns `keep` of `relation`, with each token of a feature. Each step names its
   result so that the next can use it twice without computing it twice. `raw` says that the text did not come through
   nbsql.inputs. #}
{% macro feature_tokens(source, outline, feature, relation, keep, blanks=false, raw=false) -%}
{% set name, input, type = 'nbsql_tokens_' ~ feature.i, 'nbsql__v' ~ feature.i, nbsql.model_column(source, outline, feature.column).type -%}
{% set present = relation ~ ' AS nbsql_documents WHERE ' ~ input ~ ' IS NOT NULL' -%}
{% if type == 'map' -%}
{{ name }}_words AS (SELECT {{ keep }}, {{ nbsql.map_tokens(input) }} AS doc, {{ nbsql.map_amounts(input) }} AS amounts FROM {{ present }}),
{% elif type == 'list' -%}
{{ name }}_words AS (SELECT {{ keep }}, {{ input }} AS doc FROM {{ present }}),
{% else -%}
{% set named = {none: nbsql.words, nbsql.symbols_pattern(): nbsql.words_and_symbols}.get(feature.token_pattern) -%}
{% if not named %}{% do nbsql.check_pattern(feature.token_pattern) %}{% endif -%}
{{ name }}_folded AS (
    SELECT {{ keep }}, {{ nbsql.lower_case(input) if nbsql.nfc_up_front() and not raw else nbsql.folded(input) }} AS doc FROM {{ present }}{{ nbsql.fence() }}
),
{{ name }}_words AS (
    SELECT {{ keep }}, {{ named('doc') if named else nbsql.matches('doc', nbsql.literal(nbsql.own_pattern(feature.token_pattern))) }} AS doc
    FROM {{ name }}_folded{{ nbsql.fence() }}
),
{% endif -%}
{{ nbsql.token_rows(name, keep, type == 'map', feature.reading == 'characters', feature.reading == 'ends', feature.shortest, feature.ngrams, feature.amount != 'count', feature.amount == 'unit', blanks) }}
{%- endmacro %}

{# CTEs from <name>_words, whose `doc` is a list of words or a map's keys beside its `amounts`, to <name>: the columns
   `keep`, with value and amount. The other arguments are all known, or all SQL (see nbsql.choose):
     spelt, ended      the tokens are the words' characters; or only the first six words and the last four, which are marked
     shortest, ngrams  the lengths of the runs of tokens to count
     once, unit        a token adds 1 however often it occurs; or 1 / sqrt(the document's distinct tokens)
   `blanks` spares the test for empty values, where a join with the vocabulary will drop them. #}
{% macro token_rows(name, keep, is_map, spelt, ended, shortest, ngrams, once, unit, blanks=false) -%}
{% set late, items = ngrams is string, [['value', 'times'], ['doc', 'amounts']] if is_map else [['value'], ['doc']] -%}
{% set steps = nbsql.token_steps('doc', spelt, ended, shortest, ngrams, once) if is_map is not true else [] -%}
{% for step, expression, wanted in steps -%}
{{ name }}_{{ step }} AS (
    SELECT {{ keep }}, {{ nbsql.choose('NOT ' ~ is_map ~ ' AND (' ~ wanted ~ ')' if late else true, expression, 'doc') }} AS doc{{ ', amounts' if late else '' }}
    FROM {{ name }}_{{ 'words' if loop.first else loop.previtem[0] }}{{ nbsql.fence() }}
),
{% endfor -%}
{{ name }} AS (
    SELECT {{ keep }}, value,
        {{ nbsql.token_amount(once, unit, 'tokens', nbsql.choose(is_map, nbsql.raised(nbsql.finite('times')), 1)) }} AS amount
    FROM (
        SELECT {{ keep }}, {% if unit %}{{ nbsql.size('doc') }} AS tokens, {% endif %}{{ nbsql.unnest(*items) }}
        FROM {{ name }}_{{ steps[-1][0] if steps else 'words' }}{{ nbsql.unnesting(*items) }}
    ) AS nbsql_each
    {%- if is_map or not blanks %}
    WHERE value <> ''{% if is_map %} AND {{ nbsql.choose(is_map, nbsql.checked_count('times') ~ ' > 0', 'true') }}{% endif %}
    {%- endif %}
)
{%- endmacro %}

{# What is to be done to the list `doc`, in order: each step's name, its expression, and the condition for it. #}
{% macro token_steps(doc, spelt, ended, shortest, ngrams, once) %}
    {% set late, separator, runs = ngrams is string, nbsql.choose(spelt, "''", "' '"), [] %}
    {% set chained = ngrams ~ ' > 1' if late else ngrams > 1 %}
    {% for n in ([] if late else range(shortest, ngrams + 1)) %}{% do runs.append(doc if n == 1 else nbsql.runs(doc, n, separator)) %}{% endfor %}
    {{ return([
        ['filled', nbsql.without_blanks(doc), [spelt, ended, chained, once] | join(' OR ') if late else spelt or ended or chained or once],
        ['ends', nbsql.ends(doc, 6, 4, "'…'"), ended],
        ['characters', nbsql.characters(doc), spelt],
        ['ngrams', nbsql.runs_between(doc, shortest, ngrams, separator) if late else runs | join('\n        || '), chained],
        ['distinct', nbsql.without_repeats(doc), once],
    ] | selectattr(2) | list) }}
{% endmacro %}

{# nbsql.runs of every length from `shortest` to `longest`, which are SQL. DuckDB only. #}
{% macro runs_between(list, shortest, longest, separator) -%}
flatten(list_transform(range(CAST({{ shortest }} AS INT), CAST({{ longest }} AS INT) + 1), lambda nbsql__n: list_transform(range(1, len({{ list }}) - nbsql__n + 2),
            lambda nbsql__i: concat_ws({{ separator }}, {{ list }}[nbsql__i]
            {%- for offset in range(1, nbsql.limits().ngrams) %}, CASE WHEN nbsql__n > {{ offset }} THEN {{ list }}[nbsql__i + {{ offset }}] END{% endfor %}))))
{%- endmacro %}

{% macro token_amount(once, unit, tokens, times) %}{{ nbsql.choose(unit, '1 / sqrt(' ~ nbsql.as_real(tokens) ~ ')', nbsql.choose(once, 1, times)) }}{% endmacro %}

{% macro checked_count(count) -%}
CASE WHEN {{ count }} < 0 THEN {{ nbsql.fail("'A map of tokens holds a negative count. If its keys are measurements, give one the kind gaussian, under a name like place.lon, and each becomes a column.'") }} ELSE {{ nbsql.finite(count) }} END
{%- endmacro %}
