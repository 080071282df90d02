"""A population estimate in sentences: for the screen, the command line, and a paper's method."""

import math
from collections.abc import Iterator
from dataclasses import replace

from piebald.study.estimators.closed import ABUNDANCE
from piebald.study.estimators.density import DENSITY, MULTI, SIGMA
from piebald.study.estimators.estimate import Estimate
from piebald.study.estimators.survival import BY_TIME, SURVIVAL
from piebald.study.population import Population
from piebald.wording import count

ELSEWHERE = {
    ABUNDANCE: "MARK can also allow for animals that shun or seek a camera, and for groups and covariates.",
    SURVIVAL: "MARK can also fit age, sex, covariates, movement between states and the robust design.",
    DENSITY: "secr can also use a habitat mask, covariates, sex, other detection functions and several sessions.",
}
_AREAS = ((1, "hectare"), (100, "km²"), (10_000, "100 km²"))
_TAKE_AN_S = """badger bear bobcat bull cat cheetah chimpanzee cow dog dolphin elephant frog giraffe goat gorilla hare
horse hyena jaguar leopard lion lizard manta newt nyala ocelot orca otter panda pig puma rabbit ray rhino salamander
seal serval shark snake tapir tiger toad tortoise turtle whale zebra"""
_PLURALS = (
    {each: f"{each}s" for each in _TAKE_AN_S.split()}
    | {each: each for each in ("bison", "cattle", "deer", "lynx", "sheep")}
    | {"calf": "calves", "fox": "foxes", "wolf": "wolves"}
)
_OTIS = (
    "Otis, D. L., Burnham, K. P., White, G. C. and Anderson, D. R. (1978) Statistical inference from capture data on "
    "closed animal populations. Wildlife Monographs 62, 1–135."
)
_CHAO = (
    "Chao, A. (1987) Estimating the population size for capture-recapture data with unequal catchability. "
    "Biometrics 43, 783–791."
)
_CHAPMAN = (
    "Chapman, D. G. (1951) Some properties of the hypergeometric distribution with applications to zoological sample "
    "censuses. University of California Publications in Statistics 1, 131–160."
)
_LEBRETON = (
    "Lebreton, J.-D., Burnham, K. P., Clobert, J. and Anderson, D. R. (1992) Modeling survival and testing biological "
    "hypotheses using marked animals: a unified approach with case studies. Ecological Monographs 62, 67–118."
)
_BORCHERS = (
    "Borchers, D. L. and Efford, M. G. (2008) Spatially explicit maximum likelihood methods for capture-recapture "
    "studies. Biometrics 64, 377–385."
)
_EFFORD = (
    "Efford, M. G., Borchers, D. L. and Mowat, G. (2013) Varying effort in capture-recapture studies. Methods in "
    "Ecology and Evolution 4, 629–636."
)


def headline(population: Population) -> str:
    """Such as “About 31 tigers, 26 to 44”."""
    if not population.answer:
        return f"No estimate of {population.request.quantity}"
    main = population.answer.quoted.main
    animals, (value, low, high) = _animals(population.species), spoken(population, main)
    if main.quantity == SURVIVAL:
        return f"About {value} of {animals} survive {_each(population.period)}, {low} to {high}"
    return f"About {value} {animals}{f' per {area_of(population)[1]}' * (main.quantity == DENSITY)}, {low} to {high}"


def explanation(population: Population) -> list[str]:
    """What a reader needs in order to trust the headline, or why there is none."""
    answer, sample = population.answer, population.sample
    if not answer or not sample:
        return [population.refusal]
    animals, occasions = sample.seen.shape
    basis = (
        f"That is a 95% interval, from {count(int(sample.seen.sum()), 'capture')} of {count(animals, 'animal')} on "
        f"{count(occasions, 'occasion')}."
    )
    said = [basis, answer.reason]
    if each_year := yearly(population):
        said.append("Over a year, that is {} ({} to {}).".format(*spoken(population, each_year)))
    return [*said, *_doubt(population), *answer.cautions, *population.notes]


def yearly(population: Population) -> Estimate | None:
    """Survival over a year, where it was estimated for another period and the study is long enough to say."""
    times, answer, sample = population.periods_per_year, population.answer, population.sample
    if not answer or not sample or not times or times == 1 or sample.times[-1] < times:
        return None
    main = answer.quoted.main
    if main.quantity != SURVIVAL:
        return None
    return replace(
        main, quantity="yearly survival", value=main.value**times, low=main.low**times, high=main.high**times
    )


def area_of(population: Population) -> tuple[int, str]:
    """The hectares and the name of the smallest area that holds an animal."""
    density = population.answer.quoted.main.value if population.answer else 1
    return next((each for each in _AREAS if density * each[0] >= 1), _AREAS[-1])


def unit_of(population: Population, quantity: str) -> str:
    units = {ABUNDANCE: "animals", SURVIVAL: f"per {population.period}", SIGMA: "m"}
    return (units | {DENSITY: f"per {area_of(population)[1]}"}).get(quantity, "")


def shown(population: Population, estimate: Estimate) -> tuple[float, float, float]:
    """Its value and interval in `unit_of`."""
    scale = area_of(population)[0] if estimate.quantity == DENSITY else 1
    return estimate.value * scale, estimate.low * scale, estimate.high * scale


def _places(width: float, figures: int) -> int:
    """Decimal places that give the interval's width this many figures."""
    return min(max(figures - 1 - math.floor(math.log10(width)), 0), 6) if width > 0 else 0


def tabled(population: Population, estimate: Estimate) -> list[str]:
    numbers = shown(population, estimate)
    places = 1 if estimate.quantity == ABUNDANCE else _places(numbers[2] - numbers[1], 3)
    return [f"{each:.{places}f}" for each in numbers]


def spoken(population: Population, estimate: Estimate) -> list[str]:
    is_share = estimate.quantity.endswith(SURVIVAL)
    numbers = [each * (100 if is_share else 1) for each in shown(population, estimate)]
    places = 0 if estimate.quantity == ABUNDANCE else _places(numbers[2] - numbers[1], 1 if is_share else 2)
    return [f"{each:,.{places}f}{'%' * is_share}" for each in numbers]


def method(population: Population) -> tuple[str, list[str]]:
    """A paragraph for a paper, and the works that it cites. Both are empty without an answer."""
    answer, request = population.answer, population.request
    if not answer:
        return "", []
    models = [each.main.model for each in answer.fits]
    if request.quantity == ABUNDANCE:
        is_pair = "Chapman" in models
        said = (
            "Abundance was estimated by maximum likelihood under the closed-population models M0 and Mt (Otis et al. "
            "1978), with profile-likelihood intervals, and by "
            + ("Chapman's (1951) estimator" if is_pair else "Chao's (1987) bound for Mh with the factor (t − 1) / t")
            + f", with a log-normal interval. The figure quoted is from {answer.quoted.main.model}."
        )
        cited = [_OTIS, _CHAPMAN if is_pair else _CHAO]
    elif request.quantity == SURVIVAL:
        said = (
            f"Apparent survival per {population.period} and recapture probability were estimated by maximum likelihood "
            "under the Cormack-Jolly-Seber model (Lebreton et al. 1992), held constant"
            + " and also varying by occasion"
            * (BY_TIME in models)
            + ", allowing for the time between occasions. Intervals are Wald's on the logit scale, or from the profile "
            "likelihood near 0 or 1."
        )
        cited = [_LEBRETON]
    else:
        said = (
            "Density was estimated by maximum-likelihood spatially explicit capture-recapture (Borchers and Efford "
            "2008), with Poisson home-range centres, a half-normal detection function and "
            f"{'multi-catch' if request.detector == MULTI else 'binary proximity'} detectors, whose effort multiplied "
            f"the hazard of detection (Efford et al. 2013). {answer.reason} Intervals are Wald's on the link scale."
        )
        cited = [_BORCHERS, _EFFORD]
    names = {
        "closure": "The test of closure of Otis et al. (1978)",
        "closure, given effort": "A test of closure like that of Otis et al. (1978), given each site's effort,",
        "heterogeneity": "A one-sided test of whether capture frequencies were more dispersed than under Mt",
        "transience": "A one-sided test for transients, pooled over occasions,",
    }
    said += "".join(f" {names[name]} gave {test}." for name, test in answer.tests.items())
    if population.doubt and population.doubt.estimate == answer.quoted.main:
        said += " No doubtful match on record changed it, so the interval takes the identifications as correct."
    elif population.doubt and population.doubt.estimate:
        said += (
            f" To allow for errors of identification, the model was refitted to {population.doubt.draws} catalogues "
            "drawn from the software's match probabilities, and their sampling distributions were pooled."
        )
    return said, cited + [_OTIS] * ("Otis" in said and _OTIS not in cited)


def _doubt(population: Population) -> Iterator[str]:
    if not population.doubt or not population.answer:
        return
    named, doubted = population.answer.quoted.main, population.doubt.estimate
    if doubted is None:
        yield "The names are too doubtful for this to stand: many plausible catalogues give no estimate at all."
    elif doubted == named:
        yield "Piebald knows of no doubtful match that changes it; the audit looks for more."
    else:
        yield "Allowing for doubtful matches, it is about {}, {} to {}.".format(*spoken(population, doubted))


def _animals(species: str) -> str:
    """A plural is risked only for a common English name."""
    *kind, last = species.split() or [""]
    plural = _PLURALS.get(last.casefold()) or _PLURALS.get(last.casefold().removesuffix("s"))
    return " ".join([*kind, plural]) if plural else "animals"


def _each(period: str) -> str:
    return period if period[0].isdigit() else f"each {period}"
