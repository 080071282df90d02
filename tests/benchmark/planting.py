"""Faults planted in a set's names, and how many of them an audit puts first."""

from collections import defaultdict

import numpy as np

EACH_KIND = 5
FIRST_ROWS = 20


def planted(names, draw):
    """New names for the same photos, and the faults by kind. No animal is in two faults.

    A mislabel is known by its photo's place, a split by its two names, and a lumped pair by the name that is left.
    """
    random, wrong = np.random.default_rng(draw), list(names)
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    animals = sorted(places)
    random.shuffle(animals)
    animals.sort(key=lambda name: len(places[name]) >= 4)
    faults = {"mislabel": set(), "duplicate": set(), "lumped": set()}
    for _ in range(EACH_KIND):
        split = animals.pop()
        for place in random.permutation(places[split])[: len(places[split]) // 2]:
            wrong[place] = f"{split} again"
        faults["duplicate"].add(frozenset((split, f"{split} again")))
        kept, gone = animals.pop(), animals.pop()
        for place in places[gone]:
            wrong[place] = kept
        faults["lumped"].add(kept)
    for _ in range(EACH_KIND):
        place = int(random.choice(places[animals.pop()]))
        wrong[place] = animals.pop()
        faults["mislabel"].add(place)
    return wrong, faults


def found_first(faults, rows):
    """By kind. Each row is a kind, its photo's place, its name and the suggested one."""
    found = defaultdict(set)
    for kind, place, name, suggested in rows[:FIRST_ROWS]:
        found[kind].add({"mislabel": place, "duplicate": frozenset((name, suggested)), "lumped": name}.get(kind))
    return {kind: len(each & found[kind]) for kind, each in faults.items()}
