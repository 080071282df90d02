"""Run by HotSpotter's own Python: python hotspotter_run.py PHOTO_SET FOLDER. Writes FOLDER/found.json."""

import csv
import json
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    photo_set, folder = map(Path, sys.argv[1:3])
    sys.argv[1:] = ["--serial", "--quiet"]

    import ibeis

    database = ibeis.opendb(dbdir=str(folder / "database"), allow_newdir=True)

    def added(table):
        with (photo_set / table).open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        images = database.add_images([str(photo_set / row["path"]) for row in rows], auto_localize=False)
        return rows, database.use_images_as_annotations(images)

    rows, seeds = added("database.csv")
    database.set_annot_names(seeds, [row["identity"] for row in rows])
    found = []
    for match in database.query_chips(added("queries.csv")[1], seeds):
        ranked = sorted(zip(match.name_score_list.tolist(), match.unique_nids.tolist(), strict=True), reverse=True)[:5]
        found.append([(database.get_name_texts(name), max(score, 0)) for score, name in ranked])
    (folder / "found.json").write_text(json.dumps({"found": found, "seconds": sum(os.times()[:4])}))
