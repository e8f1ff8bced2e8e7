"""Prints the figures of an ecs-bench run, and their ratios: report.py RESULTS.json [ENTT_INCLUDE]."""

import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[3]

# The case, and what it is divided by.
RATIOS: list[tuple[str, str]] = [
    ("iterate_1k", "arrays"),
    ("iterate_1m", "arrays"),
    ("iterate_fragmented", "arrays"),
    ("spawn", "entt"),
    ("despawn", "entt"),
    ("despawn_hooked", "entt"),
    ("add_remove", "entt"),
    ("random_get", "entt"),
    ("scene_churn", "entt"),
    ("tick_scenes", "entt"),
]
KILOBYTES: list[str] = ["memory_empty", "memory_1k"]

COMPONENTS = "struct Position { float x, y; }; struct Velocity { float x, y; };"
SMALL_FILES: dict[str, str] = {
    "matchwood": f"""#include <matchwood/ecs/ecs.hpp>
        {COMPONENTS}
        int main() {{
          matchwood::World world;
          world.spawn(Position{{}}, Velocity{{}});
          world.query<Position, const Velocity>().each([](Position& at, const Velocity& by) {{ at.x += by.x; }});
        }}""",
    "entt": f"""#include <entt/entity/registry.hpp>
        {COMPONENTS}
        int main() {{
          entt::registry world;
          const auto entity = world.create();
          world.emplace<Position>(entity);
          world.emplace<Velocity>(entity);
          world.view<Position, const Velocity>().each([](Position& at, const Velocity& by) {{ at.x += by.x; }});
        }}""",
}


def read_figures(path: Path) -> dict[str, float]:
    """The median of each benchmark's repetitions, in nanoseconds per entity or in kilobytes."""
    samples: dict[str, list[float]] = {}
    for run in json.loads(path.read_text())["benchmarks"]:
        if run["run_type"] == "iteration":
            name = "/".join(run["name"].split("/")[:2])
            samples.setdefault(name, []).append(run["bytes"] / 1e3 if "bytes" in run else run["per_entity"] * 1e9)
    return {name: median(values) for name, values in samples.items()}


def compile_seconds(subject: str, include: Path) -> float:
    """The CPU time to compile a small file, as the median of three."""
    command = ["g++", "-std=c++20", "-O2", f"-I{include}", "-c", "-o", "/dev/null", "-x", "c++", "-"]
    times: list[float] = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, input=SMALL_FILES[subject], text=True, check=True)
        times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return median(times)


def print_row(figures: dict[str, float], case: str, unit: str, value: float | None, of: str) -> None:
    cells = [figures.get(f"{case}/{subject}") for subject in ("matchwood", "entt", "arrays")]
    if cells[0] is None:
        return
    verdict = "not measured" if value is None else f"{value:5.2f} {of}"
    print(f"{case:<20}{unit:<4}" + "".join(f"{'':>10}" if c is None else f"{c:10.2f}" for c in cells), " ", verdict)


def ratio(figures: dict[str, float], name: str, base: str) -> float | None:
    return figures[name] / figures[base] if name in figures and base in figures else None


def main() -> None:
    figures = read_figures(Path(sys.argv[1]))
    if len(sys.argv) > 2:
        figures["compile/matchwood"] = compile_seconds("matchwood", ROOT / "ecs/include")
        figures["compile/entt"] = compile_seconds("entt", Path(sys.argv[2]))

    print(f"{'case':<24}{'matchwood':>10}{'entt':>10}{'arrays':>10}    result")
    for case, base in RATIOS:
        print_row(figures, case, "ns", ratio(figures, f"{case}/matchwood", f"{case}/{base}"), f"x {base}")
    among = ratio(figures, "unload_among_10k/matchwood", "unload_among_10/matchwood")
    print_row(figures, "unload_among_10k", "ns", among, "x with 10")
    for case in KILOBYTES:
        print_row(figures, case, "kB", figures.get(f"{case}/matchwood"), "kB")
    print_row(figures, "compile", "s", ratio(figures, "compile/matchwood", "compile/entt"), "x entt")


if __name__ == "__main__":
    main()
