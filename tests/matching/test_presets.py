from dataclasses import replace

from piebald.features import weights
from piebald.matching.presets import BALANCED, BASELINE, FAST, PRESETS, THOROUGH, models_that_ran
from piebald.matching.signals import signals_of


def test_each_preset_runs_the_signals_that_it_names_and_has_a_signature_of_its_own():
    assert all(tuple(each.name for each in signals_of(preset)) == preset.signals for preset in PRESETS.values())
    presets = {*PRESETS.values(), BASELINE, replace(BALANCED, ordinary_rank=5), BALANCED.without("fine")}
    assert len({each.signature for each in presets}) == 6
    assert {name for each in presets for name in each.weights} <= weights.KNOWN.keys()


def test_only_models_that_ran_are_named():
    assert FAST.models("dinov2-small") == "dinov2-small, RootSIFT; fast"
    assert THOROUGH.models("", frozenset(["aliked"])) == "RootSIFT, DISK, LightGlue for DISK; thorough"
    everything = "dinov2-small, RootSIFT, ALIKED, DISK, LightGlue for ALIKED, LightGlue for DISK"
    assert models_that_ran(f"{everything}; balanced") == ["dinov2-small", "RootSIFT"]
    assert models_that_ran(f"{everything}; wildfusion") == [e for e in everything.split(", ") if e != "RootSIFT"]
