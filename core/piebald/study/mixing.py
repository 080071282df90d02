"""Animals that must not be counted as one population."""

from collections import Counter

from piebald.study.survey import Survey
from piebald.wording import count


def mixing(survey: Survey) -> list[str]:
    """A sentence for each fault, with its remedy."""
    return list(filter(None, (mixed_species(survey), mixed_flanks(survey))))


def mixed_species(survey: Survey) -> str:
    """An animal of no stated species could be of any, and so is no sign of a second one."""
    named = [each.species.strip() for each in survey.animals.values() if each.species.strip()]
    spelt = {each.casefold(): each for each in reversed(named)}
    if len(spelt) < 2:
        return ""
    commonest = Counter(map(str.casefold, named)).most_common(4)
    listed = ", ".join(f"{number:,} {spelt[key]}" for key, number in commonest) + ", …" * (len(spelt) > 4)
    species = spelt[commonest[0][0]]
    condition = f'"species={species}"' if " " in species else f"species={species}"
    return (
        f"These animals are of {len(spelt)} species ({listed}), which are not one population; "
        f"filter to one, such as {species} (--where {condition})."
    )


def mixed_flanks(survey: Survey) -> str:
    """Sides are judged over the whole catalogue, where one photo may have joined an animal's two."""
    sides = Counter(each.flanks for each in survey.animals.values())
    left, right = sides[frozenset({"left"})], sides[frozenset({"right"})]
    if not left or not right:
        return ""
    side = "left" if left >= right else "right"
    return (
        f"{count(left, 'animal is', 'animals are')} known only from the left, and {right:,} only from the right, so "
        f"some may be counted twice; filter to one side, such as the {side} (--where side={side})."
    )
