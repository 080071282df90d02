"""The words that differ between a farm and a study."""

from dataclasses import dataclass

from piebald.workflows.work_kind import HERD, WILDLIFE


@dataclass(frozen=True)
class Words:
    present: str = "Present"
    retired: str = "Retired"
    retire: str = "Retire…"
    retire_title: str = "Retire this animal"
    retire_day: str = "Died or left on"
    retired_on: str = "Retired on"
    a_name: str = "its name or tag"
    icon: str = "paw"


_BY_KIND = {
    HERD: Words(present="In the herd", retire_day="Sold or died on", a_name="its ear tag or name", icon="cow"),
    WILDLIFE: Words(
        retired="Dead or gone",
        retire="Dead or gone…",
        retire_title="This animal is dead or gone",
        retired_on="Dead or gone since",
        a_name="its name",
    ),
}


def words_for(kind: str) -> Words:
    return _BY_KIND.get(kind, Words())
