"""One timing, in a process of its own. It uses only the public contract, so an earlier release runs it too.

python timed.py CORES CATALOGUE TABLE STEP...   where a step is PRESET=FOLDER or group=FOLDER. Prints a JSON list.
"""

import json
import os
import resource
import sys
import time

if __name__ == "__main__":
    cores, folder, table, *steps = sys.argv[1:]
    os.sched_setaffinity(0, map(int, cores.split(",")))
    os.environ["OMP_NUM_THREADS"] = str(len(os.sched_getaffinity(0)))
    started, timings = time.perf_counter(), []
    used = 0

    import piebald

    with piebald.Catalogue(folder) as catalogue:
        if table:
            piebald.enrol(catalogue, table)
        for preset, photos in (step.split("=", 1) for step in steps):
            if preset == "group":
                first = [each.group for each in piebald.group(photos, device="cpu")]
            else:
                results = piebald.identify(catalogue, photos, preset=preset, device="cpu")
                first = [each.candidates[0].name if each.candidates else "" for each in results]
            now, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
            cpu = time.process_time()
            timings.append({"seconds": now - started, "CPU seconds": cpu - used, "peak GB": peak, "first": first})
            started, used = now, cpu
    print(json.dumps(timings))
