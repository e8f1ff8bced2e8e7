"""Times the first pass of each case of ecs-bench, in a new process each time.

Usage: cold.py PROGRAM
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from statistics import median

RUNS = 5
SUBJECTS = ("matchwood", "entt")


def first_pass(program: str, name: str) -> float:
    """In nanoseconds for an entity."""
    command = [program, f"--benchmark_filter=^{name}$", "--benchmark_min_time=1e-9"]
    command += ["--benchmark_format=json"]
    output = subprocess.check_output(command, env=os.environ | {"ECS_BENCH_COLD": "1"})
    return 1e9 * float(json.loads(output)["benchmarks"][0]["per_entity"])


def main(program: str) -> None:
    names = subprocess.check_output([program, "--benchmark_list_tests"], text=True).split()
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in names * RUNS:
        case, subject = name.split("/")[:2]
        if subject in SUBJECTS and not case.startswith(("memory", "unload")):
            times[case][subject].append(first_pass(program, name))
    print(f"{'cold, in ns':<24}" + "".join(f"{subject:>10}" for subject in SUBJECTS))
    for case, by_subject in times.items():
        cells = (f"{median(by_subject[subject]):10.2f}" for subject in SUBJECTS if subject in by_subject)
        print(f"{case:<24}" + "".join(cells))


if __name__ == "__main__":
    main(sys.argv[1])
