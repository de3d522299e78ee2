"""Has SQL count and score candidates on the sample, and lays its answers out as arrays of [class, row].

A request is a feature and the rows to count it on. Those rows are each scored without themselves, and the others by
all the counted rows. Where the folds are apart, a row is scored without its whole fold.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from nbsql.tuning.arrays import Array, batches, fetch, numbered, stacked
from nbsql.tuning.candidates import Candidates
from nbsql.tuning.features import Feature
from nbsql.tuning.sample import FOLDS, Sample

Request = tuple[Feature, Array]

ABSENT = -1e6  # the prior of a class that a model lacks, and the floor under every term
_ROWS_PER_QUERY = 2_000_000


def levelled(terms: Array) -> Array:
    """Terms measured from the best class, which changes no probability and suits single precision."""
    terms -= terms.max(-2, keepdims=True)
    np.maximum(terms, ABSENT, out=terms)
    return terms


def priors(sample: Sample, counted: Sequence[Array]) -> list[Array]:
    """The prior of each row's group, for each set of counted rows."""
    groups = sample.groups
    seen = [
        {"slot": sample.group[rows] + i * groups, "k": sample.k[rows], "weight": sample.weight[rows]}
        for i, rows in enumerate(counted)
    ]
    slot, k, log_p = fetch(
        sample.duck, *sample.relations.query(sample.duck.sql.prior_terms()), nbsql_seen=stacked(seen)
    )
    table = np.full((len(sample.classes), len(counted) * groups), ABSENT, "f4")
    table[k, slot] = log_p
    return [levelled(table[:, sample.group + i * groups]) for i in range(len(counted))]


def score(sample: Sample, candidates: Candidates, requests: Sequence[Request]) -> Iterator[tuple[int, Array]]:
    """Each request's position and terms, a few at a time and in no particular order."""
    classes = len(sample.classes)
    folds = [sample.fold == fold for fold in range(FOLDS)] if sample.apart else []
    joint, curved = np.array([(f.joint, f.reads == "number") for f, _ in requests], bool).reshape(-1, 2).T
    for positions, method, size in (
        (np.flatnonzero(~joint & ~curved), _discrete, len(sample) * max(1, classes / 8)),
        (np.flatnonzero(joint), _discrete, len(sample) * max(1, classes / 8)),
        (np.flatnonzero(curved), _curved, len(sample) * classes),
    ):
        for batch in batches(positions.tolist(), _ROWS_PER_QUERY / size / max(len(folds), 1)):
            own = [requests[i] for i in batch]
            found = method(sample, candidates, [(f, rows & ~fold) for f, rows in own for fold in folds] or own)
            for i, (feature, _) in zip(batch, own, strict=True):
                terms = np.select(folds, [next(found) for _ in folds]) if folds else next(found)
                yield i, levelled(terms) * candidates.exposure.get(feature, np.float32(1))


def _discrete(sample: Sample, candidates: Candidates, requests: Sequence[Request]) -> Iterator[Array]:
    classes, alpha = len(sample.classes), sample.catalogue.option("alpha")
    keys, seen, cells, first = [], [], [], 0
    for i, (feature, counted) in enumerate(requests):
        members = feature.members if feature.joint else (feature,)
        shape = (sample.groups, *map(candidates.levels, members), 1, 1)[:4]
        codes = [sample.group, *(candidates.values[member] for member in members)]
        distinct, cell = numbered(np.asarray(np.ravel_multi_index(codes, shape[: len(codes)])))
        group, *parts = (part.astype("i4") for part in np.unravel_index(distinct, shape))
        keys.append(
            {"cell": np.arange(first, first + len(group), dtype="i4"), "slot": group + i * sample.groups}
            | {"alpha": np.full(len(group), float(feature.number("alpha", alpha)))}
            | {f"key{j}": part for j, part in enumerate(parts, 1)}
        )
        cells.append(cell + first)
        seen.append({"cell": cells[-1][counted], "k": sample.k[counted], "weight": sample.weight[counted]})
        first += len(group)
    all_keys, all_seen = stacked(keys), stacked(seen)
    sql = sample.duck.sql.discrete_terms(requests[0][0].joint, classes)
    cell, k, term, left_out = fetch(sample.duck, sql, nbsql_seen=all_seen, nbsql_keys=all_keys)

    met = cell >= 0
    floors = np.zeros((classes, len(requests) * sample.groups), "f4")
    floors[k[~met], -1 - cell[~met]] = term[~met]
    table = floors.take(all_keys["slot"], 1)
    without = np.zeros_like(table)
    table[k[met], cell[met]], without[k[met], cell[met]] = term[met], left_out[met]
    times = np.bincount(all_seen["cell"], minlength=first)
    for own, (_, counted) in zip(cells, requests, strict=True):
        terms, rows = table.take(own, 1), np.flatnonzero(counted)
        terms[sample.k[rows], rows] = without[sample.k[rows], own[rows]]
        terms[:, times[own] == counted] = 0  # no other row has the value, so it is unseen
        yield terms


def _curved(sample: Sample, candidates: Candidates, requests: Sequence[Request]) -> Iterator[Array]:
    seen = []
    for i, (feature, counted) in enumerate(requests):
        x = candidates.values[feature]
        rows = np.flatnonzero(~np.isnan(x)).astype("i4")
        seen.append(
            {"place": rows + i * len(sample), "feature": np.full(len(rows), i, "i4"), "group_key": sample.group[rows]}
            | {"x": x[rows], "k": sample.k[rows], "weight": (sample.weight * counted)[rows]}
        )
    features = {
        "feature": np.arange(len(requests), dtype="i4"),
        "kind": np.array([f.kind for f, _ in requests], object),
    }
    for name, default in {name: sample.catalogue.option(name) for name in ("alpha", "var_smoothing")}.items():
        features[name] = np.array([feature.number(name, default) for feature, _ in requests], float)
    sql = sample.duck.sql.number_terms(features["kind"].tolist(), len(sample.classes))
    place, k, term = fetch(sample.duck, sql, nbsql_seen=stacked(seen), nbsql_curved=features)
    table = np.zeros((len(sample.classes), len(requests) * len(sample)), "f4")
    table[k, place] = term
    return (part.copy() for part in np.split(table, len(requests), 1))
