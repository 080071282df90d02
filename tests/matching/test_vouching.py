"""Vouching, on answers and links that are given."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from piebald.catalogue.records import Candidate, Suggestion
from piebald.matching.batch import Member, named_once
from piebald.matching.terms import verdict_of
from piebald.matching.vouching import new_groups, vouched

BELLA, CLOVER, DAISY = 1, 2, 3


def photo(key, p_new=0.0, **confidences):
    ids = {"bella": BELLA, "clover": CLOVER, "daisy": DAISY}
    ranked = sorted(confidences.items(), key=lambda each: -each[1])
    candidates = tuple(Candidate(ids[name], name, confidence, ids[name]) for name, confidence in ranked)
    return Member(key, key, Suggestion(candidates, "", p_new, verdict_of(ranked[0][1], p_new)), f"{key}.jpg")


def easy(key="easy"):
    return photo(key, 0.005, bella=0.99, clover=0.002, daisy=0.001)


def hard(key="hard", bella=0.25):
    return photo(key, 0.25, clover=0.3, bella=bella, daisy=0.05)


def test_a_hard_photo_takes_the_answer_of_an_easy_one_that_it_matches():
    sure, helped, unrelated = vouched([easy(), hard(), hard("other")], {("easy", "hard"): 0.97}, (), 0.5)
    assert (helped.best(0.5).name, helped.candidates[0].through) == ("bella", "easy.jpg")
    assert (sure.verdict, sure.candidates[0].through, unrelated) == ("known", "", hard().suggestion)


def test_one_wrong_match_makes_no_other_photo_known():
    others = [hard(f"hard {n}", bella=0.05) for n in range(6)]
    keys = ["easy", *(each.key for each in others)]
    links = {(one, other): 0.99 for one in keys for other in keys if one < other}
    assert "known" not in [each.verdict for each in vouched([easy(), *others], links, (), 0.5)[1:]]


def test_a_sure_stranger_is_not_named_after_a_look_alike():
    stranger = photo("stranger", 0.75, bella=0.22, clover=0.01)
    assert vouched([easy(), stranger], {("easy", "stranger"): 0.95}, (), 0.5)[1] == stranger.suggestion


def test_a_word_is_not_passed_on():
    near, far = hard("near", 0.01), hard("far", 0.01)
    links = {("easy", "near"): 0.99, ("far", "near"): 0.99}
    assert vouched([easy(), near, far], links, (), 0.5)[2] == vouched([near, far], links, (), 0.5)[1]


def test_animals_in_view_at_once_neither_vouch_nor_share_a_name():
    members, links = [easy(), hard(), easy("elsewhere")], {("easy", "hard"): 0.9, ("elsewhere", "hard"): 0.99}
    assert "bella" not in [each.name for each in vouched(members, links, [("easy", "hard")], 0.5)[1].candidates]
    lesser = photo("lesser", bella=0.9, clover=0.05)
    kept, lost = named_once([easy(), lesser], [("easy", "lesser")], 0.5)
    assert (kept.verdict, lost.verdict, lost.candidates[0].name) == ("known", "unsure", "clover")


def test_photos_that_match_each_other_and_nobody_else_are_one_new_animal():
    members = [photo(key, 0.6, bella=0.03, clover=0.03) for key in "abcde"] + [easy()]
    links = {("a", "b"): 0.95, ("b", "c"): 0.9, ("a", "c"): 0.9, ("c", "d"): 0.2}
    answers = vouched(members, links, (), 0.5)
    a, b, c, *others = new_groups(members, answers, links)
    assert a == b == c is not None and others == [None] * 3
    assert (answers[0].verdict, answers[4].verdict) == ("new", "unsure")


@given(st.integers(0, 10_000))
def test_the_order_does_not_matter_and_the_chances_add_up_to_at_most_one(seed):
    random = np.random.default_rng(seed)
    beliefs = random.dirichlet([0.4] * 5, 6).tolist()
    members = [photo(str(n), new, bella=a, clover=b, daisy=c) for n, (a, b, c, new, _) in enumerate(beliefs)]
    links = {(str(a), str(b)): random.random() for a in range(6) for b in range(a) if random.random() < 0.5}
    answers, order = vouched(members, links, (), 0.5), random.permutation(6)
    shuffled = vouched([members[n] for n in order], dict(reversed(links.items())), (), 0.5)
    assert shuffled == [answers[n] for n in order]
    for each in answers:
        assert sum(c.confidence for c in each.candidates) + each.p_new == pytest.approx(0.5, abs=0.501)
