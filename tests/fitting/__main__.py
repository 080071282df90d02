"""python packaging/run.py fit [--again]

Refits the animal probe, the pair probability and every prior from the photo sets, and writes them into the package.
What was measured is kept in benchmark-results/fitting; after changing a signal, --again measures it anew.
"""

import argparse
import json
import shutil

from piebald.features.finder import PROBE_FILE
from piebald.matching.priors import PRIORS_FILE
from tests.fitting import held_out, links

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--again", action="store_true")
    if parser.parse_args().again:
        shutil.rmtree(held_out.FOLDER, ignore_errors=True)
    PROBE_FILE.write_text(json.dumps(held_out.probe_without(None)) + "\n")
    links.write()
    PRIORS_FILE.write_text(json.dumps(held_out.priors_without(None), indent=2) + "\n")
    print(f"Wrote {PROBE_FILE}, the pair model and {PRIORS_FILE}.")
