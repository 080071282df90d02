"""Whether two sightings show one animal, and what follows from that: groups, questions and the audit."""
