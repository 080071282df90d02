"""Answers that cannot all be right: a chain of "same" whose two ends were called different."""

from collections import defaultdict, deque
from collections.abc import Sequence

from piebald.catalogue.links import Link


def first_loop(links: Sequence[Link], different: Link) -> tuple[Link, ...]:
    """The shortest chain of `links` that say "same" from one end of `different` to the other, and then `different`.

    Empty if there is none.
    """
    steps = defaultdict(list)
    for each in links:
        if each.same:
            steps[each.first].append(each)
            steps[each.second].append(each.reversed())
    way: dict[int, tuple[Link, ...]] = {different.first: ()}
    waiting = deque(way)
    while waiting and different.second not in way:
        for step in steps[at := waiting.popleft()]:
            if step.second not in way:
                way[step.second] = (*way[at], step)
                waiting.append(step.second)
    return (*way[different.second], different.reversed()) if different.second in way else ()
