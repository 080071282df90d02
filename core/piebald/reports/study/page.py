"""The study as one HTML file, which needs nothing beside it."""

from dataclasses import replace
from pathlib import Path

from piebald.catalogue import fields
from piebald.errors import PiebaldError
from piebald.evaluation.html import data_address, write_page
from piebald.exchange.formats.format import Format
from piebald.exchange.formats.options import SCHEDULE_OPTIONS
from piebald.exchange.formats.outgoing import Export
from piebald.reports.study.company import CompanyView
from piebald.reports.study.discovery import DiscoveryView
from piebald.reports.study.drawing import Look
from piebald.reports.study.firmness import FirmnessView
from piebald.reports.study.method import method
from piebald.reports.study.occasions import OccasionsView
from piebald.reports.study.population import PopulationView
from piebald.reports.study.site_map import MapView
from piebald.reports.study.underlay import underlay_of
from piebald.study import impossible
from piebald.study.estimators.choosing import QUANTITIES, Request
from piebald.study.naming_doubt import with_naming_doubt
from piebald.study.population import Population, population_of
from piebald.study.survey import Survey, survey_of

_MOST_ROWS = 2000


def write_study(export: Export) -> int:
    catalogue, wanted, schedule = export.catalogue, export.filter, export.schedule
    if not export.confirmed():
        raise PiebaldError(f"{catalogue.folder} has no confirmed photos to report on.")
    survey = survey_of(catalogue, wanted)
    scope = str(wanted) if wanted else ""
    if not export.locations:
        survey = _with_numbered_sites(survey)
        of_places = list(filter(fields.is_about_places, fields.own_fields(catalogue)))
        if wanted.words or any(name == "site" or fields.called(of_places, name) for name in wanted.pairs):
            scope = "a filter, whose wording may name a place"
    populations = [PopulationView(survey, each) for each in _populations(export, survey)]
    views = (
        *populations,
        DiscoveryView(survey),
        OccasionsView(survey, schedule),
        MapView(survey, underlay_of(catalogue) if export.locations else (), locations=export.locations),
        CompanyView(survey, export.together_minutes, schedule.hour),
        FirmnessView(survey),
    )
    sections = [
        (
            each,
            data_address(each.draw(Look(height=each.height_at(Look.width))).encoded()) if each.has_chart else "",
            each.sheet.as_text(_MOST_ROWS),
        )
        for each in export.progress.track("Drawing", views, len(views))
    ]
    write_page(
        export.out,
        Path(__file__).with_name("study.html"),
        title=f"Study report: {export.title('')}" if export.locations else "Study report",
        scope=scope,
        account=survey.account(),
        impossible=len(impossible.in_catalogue(catalogue, wanted)),
        locations=export.locations,
        sections=sections,
        method=[method(catalogue, survey, schedule, export.together_minutes)]
        + [each.method for each in populations if each.method],
        references=sorted({work for each in populations for work in each.references}),
    )
    return len(survey.captures)


def _populations(export: Export, survey: Survey) -> list[Population]:
    """One for each quantity, but a reason for giving none is said only once."""
    progress, schedule = export.progress, export.schedule
    found = [
        population_of(survey, schedule, Request(each), progress.check)
        for each in progress.track("Estimating", QUANTITIES, len(QUANTITIES))
    ]
    found = [
        each
        for place, each in enumerate(found)
        if each.answer or each.refusal not in [e.refusal for e in found[:place]]
    ]
    return [with_naming_doubt(export.catalogue, each, progress) for each in found]


def _with_numbered_sites(survey: Survey) -> Survey:
    """As the detectors of a trap file without locations are."""
    alias = {name: f"site{number}" for number, name in enumerate(survey.sites, 1)} | {"": ""}
    return replace(
        survey,
        captures=[each._replace(site=alias[each.site]) for each in survey.captures],
        sites={alias[name]: replace(site, name=alias[name], other_names=()) for name, site in survey.sites.items()},
    )


FORMAT = Format(
    "study", "Study report, with charts (HTML)", ".html", write_study, options=SCHEDULE_OPTIONS, is_for_studies=True
)
