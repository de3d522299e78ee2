"""A slow, plain Naive Bayes, written from the textbook, as an oracle. It shares nothing with sql/."""

import datetime
import decimal
import math
import unicodedata
import zoneinfo
from collections import Counter
from fractions import Fraction

import regex

SINGLE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
TOKEN = regex.compile(rf"(?V1){SINGLE}|[[\p{{L}}\p{{M}}\p{{N}}]--{SINGLE}]+")
UNSPACED = rf"[{SINGLE}\p{{InLao}}\p{{InMyanmar}}\p{{InKhmer}}\ufe0f]"
SYMBOL = regex.compile(rf"(?V1)[a-z](?:\+\+|#)|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+|[^\s\ufe0f]")
IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
JOINERS = "\u200c\u200d\u180b\u180c\u180d\u180e\u180f"
EMOJI_PARTS = "\u200d\ufe0e\ufe0f" + "".join(map(chr, range(0xE0020, 0xE0080)))
JOINING = r"[\u0600-\u0dff\p{InMongolian}]"
DIVIDED = r"[\p{InThai}\p{InLao}\p{InTibetan}\p{InMyanmar}\p{InKhmer}]"
NEEDED = regex.compile(
    rf"(?<={JOINING}[{JOINERS}]*)[{JOINERS}]"
    rf"|(?<={DIVIDED}[\u200b{JOINERS}]*)[\u200b{JOINERS}]|\u200b(?={DIVIDED})"
    rf"|(?<=[^\P{{Emoji}}0-9#*][{EMOJI_PARTS}]*)[{EMOJI_PARTS}]|(?<=[0-9#*])[{EMOJI_PARTS}](?=\u20e3)"
)
TOKEN_KINDS = ("multinomial", "presence", "bernoulli", "complement")
NUMBER_KINDS = ("gaussian", "poisson", "projection")
ALMOST_ZERO = Fraction(1, 10**700)


def ln(x):
    return math.log(x.numerator) - math.log(x.denominator) if x else -math.inf


def missing(value):
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def number(value):
    if isinstance(value, datetime.datetime):
        return Fraction(value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp())
    if isinstance(value, datetime.date):
        return Fraction((value - datetime.date(1970, 1, 1)).days * 86400)
    return Fraction(value)


def category(value):
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def visible(text):
    """Without the invisible characters that no script or emoji needs. It knows only the commoner scripts."""
    text = IGNORABLE.sub(lambda found: found[0] if found[0] in "\u200b" + JOINERS + EMOJI_PARTS else "", text)
    return IGNORABLE.sub(lambda found: found[0] if NEEDED.match(text, found.start()) else "", text)


def words(text, pattern=None):
    folded = unicodedata.normalize("NFC", visible(text)).replace("İ", "i").replace("Σ", "σ").lower()
    pattern = SYMBOL if pattern == "(?symbols)" else pattern
    return [match[0] for match in regex.finditer(pattern or TOKEN, folded) if match[0]]


def bag(value, feature):
    if isinstance(value, dict):
        counts = {token: Fraction(n) for token, n in value.items() if n}
    else:
        tokens = words(value, feature.get("token_pattern")) if isinstance(value, str) else [t for t in value if t]
        glue = " "
        if feature.get("reading") == "ends":
            tokens = tokens[:6] + ["…" + token for token in tokens[-4:]]
        if feature.get("reading") == "characters":
            tokens, glue = list(f" {' '.join(tokens)} " if tokens else ""), ""
        lengths = range(feature.get("shortest", 1), feature.get("ngrams", 1) + 1)
        counts = Counter(glue.join(tokens[i : i + n]) for n in lengths for i in range(len(tokens) - n + 1))
    if feature.get("amount") == "unit":
        return {token: Fraction(len(counts) ** -0.5) for token in counts}
    return dict.fromkeys(counts, 1) if feature["kind"] in ("presence", "bernoulli") else counts


def answer(member, seen, level):
    [value] = seen
    if member["kind"] == "binned":
        return value == "missing!" or value <= int(level)
    return str(value).replace("missing!", "(missing)") == level


def observe(row, feature):
    """What a feature sees in a row: a number, a bag of values, or None."""
    if feature["kind"] == "interaction":
        parts = [observe(row, member) for member in feature["members"]]
        return None if None in parts else {tuple(next(iter(part)) for part in parts): 1}
    if feature["kind"] == "grid":
        parts = [observe(row, member) for member in feature["members"]]
        return None if None in parts else {tuple(map(answer, feature["members"], parts, feature["levels"])): 1}
    value = row[feature["column"]]
    if missing(value):
        return {"missing!": 1} if feature.get("missing") else None
    if feature["kind"] in NUMBER_KINDS:
        low, high = feature.get("edges", (-math.inf, math.inf))
        return Fraction(min(max(number(value), low), high))
    if feature["kind"] in TOKEN_KINDS:
        return bag(value, feature)
    if feature["kind"] == "binned":
        return {sum(edge < number(value) for edge in feature["edges"]): 1}
    if feature.get("zone"):
        value = value.replace(tzinfo=datetime.UTC).astimezone(zoneinfo.ZoneInfo(feature["zone"]))
    if feature.get("reading"):
        return {value.isoweekday() if feature["reading"] == "weekday" else getattr(value, feature["reading"]): 1}
    return {category(value): 1}


def default_kind(values):
    value = next((value for value in values if value is not None), "")
    if isinstance(value, list | dict):
        return "multinomial"
    numeric = isinstance(value, int | float | decimal.Decimal | datetime.date) and not isinstance(value, bool)
    return "gaussian" if numeric else "categorical"


def quantile_edges(pairs, bins):
    weights = Counter()
    for value, weight in pairs:
        weights[number(value)] += weight
    total, below, places = sum(weights.values()), 0, []
    bins = bins or min(max(math.floor(math.sqrt(total) / 2), 5), 64)
    for value in sorted(weights):
        places.append((value, math.floor((below + weights[value] / 2) / total * bins + Fraction(1, 10**9))))
        below += weights[value]
    return [(a + b) / 2 for (a, i), (b, j) in zip(places, places[1:], strict=False) if i != j]


def moments(pairs):
    n = sum(weight for _, weight in pairs)
    mean = sum(x * weight for x, weight in pairs) / n
    return mean, sum(weight * (x - mean) ** 2 for x, weight in pairs) / n


def pooled_in_order(pairs):
    """Pool adjacent violators: a log ratio for each pair of probabilities, none below the one before."""
    pools = []
    for own, other in pairs:
        pools.append((own, other, 1))
        while len(pools) > 1 and pools[-2][0] / pools[-2][1] > pools[-1][0] / pools[-1][1]:
            pools[-2:] = [tuple(map(sum, zip(*pools[-2:], strict=True)))]
    return [ln(own / other) for own, other, size in pools for _ in range(size)]


def band_of(value, feature):
    return value if "bands" not in feature or value in feature["bands"] else "(other)"


def corrected(points, feature, band):
    """A band's points for each class, once they are weighted: with any adjustments, and then any overrides."""
    points = {c: own + feature.get("adjustments", {}).get((c, band), 0) for c, own in points.items()}
    mean = sum(points.values()) / len(points)
    return {c: feature.get("overrides", {}).get((c, band), own - mean) for c, own in points.items()}


class Reference:
    def __init__(self, rows, label, custom=None, bias=None, **options):
        self.options, self.label, self.bias = options, label, bias or {}
        weight = options.get("weight")
        weighted = [(row, 1 if weight is None else row[weight]) for row in rows if not missing(row[label])]
        self.rows = [(row, Fraction(w)) for row, w in weighted if not missing(w) and w > 0]
        unused = [label, weight, *options.get("exclude", []), *options.get("by", [])]
        columns = [name for name in options.get("features", rows[0]) if name not in unused]
        self.features = custom or [self.feature(name) for name in columns]

    def feature(self, name):
        kind = self.options.get("kinds", {}).get(name) or default_kind(row[name] for row, _ in self.rows)
        made = {"column": name, "kind": kind} | {
            k: self.options[k] for k in ("ngrams", "token_pattern") if k in self.options
        }
        if kind == "binned":
            present = [(row[name], w) for row, w in self.rows if not missing(row[name])]
            made["edges"] = quantile_edges(present, self.options.get("bins"))
        return made

    def scores(self, row):
        """Each class's log score; empty for a row of an unknown group."""
        by, options = self.options.get("by", []), self.options
        by_class = {}
        for other, weight in self.rows:
            if all(category(other[name]) == category(row[name]) for name in by):
                by_class.setdefault(category(other[self.label]), []).append((other, weight))
        shares = {c: sum(w for _, w in rows) + Fraction(options.get("prior_alpha", 0)) for c, rows in by_class.items()}
        if "priors" in options:
            shares = {c: Fraction(1 if options["priors"] == "uniform" else options["priors"][c]) for c in shares}
        no_prior = all(feature["kind"] == "complement" for feature in self.features)
        scores = {c: self.bias.get(c, 0) + (0 if no_prior else ln(shares[c] / sum(shares.values()))) for c in shares}
        for c, term in self.projections(row, by_class):
            scores[c] += term
        for feature in self.features:
            seen = observe(row, feature)
            data = {c: [(observe(other, feature), w) for other, w in rows] for c, rows in by_class.items()}
            data = {c: [pair for pair in pairs if pair[0] is not None] for c, pairs in data.items()}
            if seen is not None and any(data.values()) and feature["kind"] != "projection":
                formula = getattr(self, feature["kind"]) if feature["kind"] in NUMBER_KINDS else self.counted
                formula = self.banded if {"bands", "monotone"} & feature.keys() else formula
                for c, term in formula(feature, seen, data).items():
                    scores[c] += feature.get("weight", 1) * term
        return scores

    def projections(self, row, by_class):
        """Normal densities along each direction. A missing number is put where the class neither gains nor loses."""
        features = [feature for feature in self.features if feature["kind"] == "projection"]

        def mean(feature, rows):
            return moments([(x, w) for other, w in rows if (x := observe(other, feature)) is not None])[0]

        for direction in {name for feature in features for name in feature["loadings"]}:
            for c, rows in by_class.items():
                z = place = 0
                for feature in features:
                    overall, own = mean(feature, sum(by_class.values(), [])), mean(feature, rows)
                    x, loading = observe(row, feature), feature["loadings"].get(direction, 0)
                    z += loading * (((overall + own) / 2 if x is None else x) - overall)
                    place += loading * (own - overall)
                yield c, (z**2 - (z - place) ** 2) / 2

    def gaussian(self, feature, x, data):
        overall = moments([pair for pairs in data.values() for pair in pairs])
        sizes = [(moments(pairs)[1], sum(weight for _, weight in pairs)) for pairs in data.values() if pairs]
        terms = {}
        for c, pairs in data.items() if overall[1] else ():
            mean, variance = moments(pairs) if pairs else overall
            variance = variance or moments(sizes)[0]
            variance += Fraction(feature.get("var_smoothing", self.options.get("var_smoothing", 1e-9))) * overall[1]
            terms[c] = -math.log(2 * math.pi * variance) / 2 - float((x - mean) ** 2 / (2 * variance))
        return terms

    def poisson(self, feature, x, data):
        alpha = Fraction(feature.get("alpha", self.options.get("alpha", 1))) or ALMOST_ZERO
        everything = [pair for pairs in data.values() for pair in pairs]
        terms = {}
        for c, pairs in data.items() if moments(everything)[1] else ():
            own = pairs or everything
            rate = (sum(value * weight for value, weight in own) + alpha) / sum(weight for _, weight in own)
            terms[c] = float(x) * ln(rate) - float(rate) - math.lgamma(x + 1)
        return terms

    def banded(self, feature, seen, data):
        """A feature of a plain model, or a monotone one. Every bin of that must have some rows."""
        counts, weight = {c: Counter() for c in data}, feature.get("weight", 1)
        for c, pairs in data.items():
            for values, w in pairs:
                counts[c].update({band: w * n for band, n in Counter(band_of(v, feature) for v in values).items()})
        bands = set().union(*counts.values())
        chance = {c: {b: (own[b] + 1) / (own.total() + len(bands)) for b in bands} for c, own in counts.items()}
        points = {c: {band: ln(p) for band, p in own.items()} for c, own in chance.items()}
        if subject := feature.get("monotone"):
            bins = range(len(feature["edges"]) + 1)
            for c, own in chance.items():
                ratios = pooled_in_order((chance[subject][b], own[b]) for b in bins)
                points[c] |= {b: -ratio for b, ratio in enumerate(ratios)}
        met, terms = {value for pairs in data.values() for values, _ in pairs for value in values}, Counter()
        everything = sum(counts.values(), Counter())
        is_large = feature["kind"] == "categorical" and everything["(other)"] >= max(20, everything.total() / 100)
        for band in (band_of(value, feature) for value in seen if value in met):
            if band in feature.get("bands", [band]) or is_large:
                terms.update(corrected({c: weight * own[band] for c, own in points.items()}, feature, band))
        return {c: term / weight for c, term in terms.items()}

    def counted(self, feature, seen, data):
        alpha = Fraction(feature.get("alpha", self.options.get("alpha", 1))) or ALMOST_ZERO
        counts = {c: Counter() for c in data}
        for c, pairs in data.items():
            for values, weight in pairs:
                for value, amount in values.items():
                    counts[c][value] += weight * amount
        everything = sum(counts.values(), Counter())
        known = {value: amount for value, amount in seen.items() if value in everything}

        def smoothed(tally, value):
            return (tally[value] + alpha) / (tally.total() + alpha * len(everything))

        def focus(value):
            shares = [smoothed(tally, value) for tally in counts.values()]
            return 1 + sum(float(p / sum(shares)) * ln(p / sum(shares)) for p in shares) / math.log(len(shares))

        def interaction(tally, value):
            apart = math.prod(
                (sum(n for v, n in tally.items() if v[i] == part) + alpha)
                / (tally.total() + alpha * len({v[i] for v in everything}))
                for i, part in enumerate(value)
            )
            return ln((tally[value] + len(everything) * apart) / (tally.total() + len(everything)) / apart)

        terms = {}
        for c, tally in counts.items():
            if feature["kind"] == "bernoulli":
                chance = {v: (tally[v] + alpha) / (sum(w for _, w in data[c]) + 2 * alpha) for v in everything}
                terms[c] = sum(ln(p if value in known else 1 - p) for value, p in chance.items())
            elif feature["kind"] == "complement":
                terms[c] = -sum(float(n) * ln(smoothed(everything - tally, value)) for value, n in known.items())
            elif feature["kind"] == "interaction":
                terms[c] = sum(interaction(tally, value) for value in known)
            else:
                factor = focus if feature.get("focus") else lambda value: 1
                terms[c] = sum(float(n) * factor(value) * ln(smoothed(tally, value)) for value, n in known.items())
        return terms

    def proba(self, row):
        scores = self.scores(row)
        odds = {c: math.exp(score - max(scores.values())) for c, score in scores.items()}
        return {c: share / sum(odds.values()) for c, share in odds.items()}
