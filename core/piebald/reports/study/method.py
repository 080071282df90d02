"""A paragraph on how the animals were identified, for a paper. It says only what the catalogue records."""

from piebald.catalogue import captures, history, links
from piebald.catalogue.storage.store import Catalogue
from piebald.matching.learning.calibration import saved_threshold
from piebald.matching.presets import models_that_ran
from piebald.reports.link_words import method_sentences
from piebald.study.company import together_means
from piebald.study.schedule import Schedule
from piebald.study.survey import Survey
from piebald.version import VERSION
from piebald.wording import count

_NOBODY = "an unrecorded person"


def method(catalogue: Catalogue, survey: Survey, schedule: Schedule, minutes: int) -> str:
    ids = [each.id for each in survey.captures]
    deciders, opinions = captures.deciders(catalogue, ids), captures.second_opinions(catalogue, ids)
    suggested = sum(number for _, _, number in deciders)
    when = f" taken from {survey.dated[0][1]} to {survey.dated[-1][1]}" if survey.dated else ""
    sites = {each.site for each in survey.captures} - {""}
    where = f" at {count(len(sites), 'site')}" if sites else ""
    length = count(schedule.days, "day") if schedule.unit == "days" else f"one {schedule.unit}"
    hour = f", and days started at {schedule.hour:02}:00" * bool(schedule.hour)
    has_grid = any(each.grid for each in survey.sites.values())
    wanted = set(ids)
    is_reviewed = any(wanted.issuperset(each[:2]) for each in links.blind_answers(catalogue))
    sentences = [
        f"Individuals were identified with Piebald {VERSION} in photographs{when}{where}.",
        _matching(catalogue),
        f"The analysis used {count(len(ids), 'sighting')} of {count(len(survey.animals), 'individual')}, named by "
        f"{', '.join(f'{who or _NOBODY} ({number:,})' for who, number, _ in deciders)}.",
        f"Of these, {suggested:,} had been offered as candidates by the software; any others were named directly, as a "
        "group or on import."
        if suggested
        else "All were named directly, as a group or on import.",
        *method_sentences(catalogue, ids),
        f"A second opinion was given by {', '.join(f'{who} ({number:,})' for who, number in opinions)}."
        if opinions
        else "No second opinion is recorded." * (not is_reviewed),
        f"Identities still in dispute ({survey.disputed:,}) were counted as named." * bool(survey.disputed),
        f"Sightings not yet reviewed ({survey.waiting:,}) were left out." * bool(survey.waiting),
        f"An occasion was {length}{hour}. Two animals were associated if photographed "
        f"{together_means(minutes)}, and the half-weight index took a day as its sampling period." * bool(survey.dated),
        f"Distances between sites are {'straight lines' if has_grid else 'great circles'}." * bool(sites),
    ]
    return " ".join(filter(None, sentences))


def _matching(catalogue: Catalogue) -> str:
    used = dict.fromkeys(each.models for each in history.lines(catalogue) if each.models and not each.undone)
    models = ", ".join(dict.fromkeys(model for each in used for model in models_that_ran(each)))
    if not models:
        said = "The catalogue's history records no model for any confirmed suggestion."
    else:
        said = f"Candidates were ranked by verified keypoint matches and embedding similarity (models: {models})."
    if (chosen := catalogue.setting("threshold")) is not None:
        return f"{said} The confidence threshold for proposing a known individual was set by hand to {chosen:.2f}."
    learned = saved_threshold(catalogue.folder / "cache")
    return (
        f"{said} The confidence threshold for proposing a known individual was left to the software, which calibrates "
        f"it on the catalogue's own reference photographs{'' if learned is None else f' (last at {learned:.2f})'}."
    )
