import pytest

from tests.catalogue.colleagues import Colleagues
from tests.catalogue.machine import Machine


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_decisions_undos_and_merges_keeps_the_rules_converges_and_undoes_to_the_start(tmp_path, seed):
    done = Machine(tmp_path, seed).run(60)
    assert done["decide"] and done["merge"] and done["conflicts"]


def test_a_conflict_that_both_sides_hold_is_not_raised_anew_by_a_second_merge(tmp_path):
    assert Machine(tmp_path, 104).run(100)["merge"]


@pytest.mark.parametrize(("seed", "people"), [(0, 2), (1, 2), (2, 2), (3, 3), (4, 3)])
def test_people_who_import_the_same_lists_end_the_same_and_lose_no_correction_in_silence(tmp_path, seed, people):
    claims, _ = Colleagues(tmp_path, seed, people).run(24)
    assert claims
