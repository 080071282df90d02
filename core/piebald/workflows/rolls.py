"""Who has been seen, and who has not."""

from dataclasses import dataclass
from datetime import date, timedelta

from piebald.catalogue import roster, waiting
from piebald.catalogue.records import Individual
from piebald.catalogue.storage.store import Catalogue


@dataclass(frozen=True)
class Roll:
    """One line of the herd list."""

    animal: Individual
    days_unseen: int | None
    """Since her last confirmed, dated photo."""
    days_since_suggested: int | None
    """Since a photo that probably shows her, but still waits for review."""
    days_since_undated: int | None = None
    """Since a person confirmed her, in review, in a photo without a date."""

    def seen_within(self, days: int) -> bool:
        ages = self.days_unseen, self.days_since_suggested, self.days_since_undated
        return any(each is not None and each < days for each in ages)


def roll_call(
    catalogue: Catalogue, threshold: float, today: date | None = None, within_days: int | None = None
) -> list[Roll]:
    """With `within_days`, older photos that still wait are not looked at."""
    today = today or date.today()
    since = date.min if within_days is None else today - timedelta(days=within_days)
    suggested = {each: (today - day).days for each, day in waiting.probably_seen(catalogue, threshold, since).items()}
    undated = {each: (today - day).days for each, day in waiting.confirmed_undated(catalogue).items()}
    return [
        Roll(
            each,
            (today - date.fromisoformat(each.last_seen[:10])).days if each.last_seen else None,
            suggested.get(each.id),
            undated.get(each.id),
        )
        for each in roster.everyone(catalogue)
    ]
