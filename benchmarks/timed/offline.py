"""The commands that need no running graph. Start-up is the whole command on its smallest input."""

from functools import cache, partial

from fakes.cell import isolated
from timed import inputs
from timed.costs import Timing, ogam

OWL = "detector:=google/owlvit-base-patch32"


def scaled(name, size, unit, arguments, smallest=1):
    ogam(*arguments(smallest), may_refuse=True)  # fills the disk's and Numba's caches
    start_up = ogam(*arguments(smallest), may_refuse=True).seconds
    costs = (ogam(*arguments(count)) for count in (size, 10 * size))
    return Timing(f"`ogam {name}`", f"{size} {unit}", start_up, *costs)


def measure(folder):
    yield Timing("`ogam --help`", "", None, ogam("--help"))
    yield Timing("`ogam demo`", "2 episodes", None, ogam("demo", "--output", folder / "demo.gif"))
    yield Timing("`ogam doctor --policy`", "", None, ogam("doctor", "--policy"))
    yield from _testing(folder)
    yield from _episodes(folder, recording(folder))


def recording(folder):
    """Forty real episodes, from the larger campaign."""
    if not (folder / "campaign40").exists():
        ogam(*_campaign(folder, 40))
    return folder / "campaign40"


def _campaign(folder, count):
    suite, output = folder / f"suite{count}.csv", folder / f"campaign{count}"
    ogam("suite", "paraphrase", "--sample", count, "--output", suite)
    return "campaign", suite, "--no-gate", "--no-monitor", "--output", output


def _testing(folder):
    lines, scene = partial(inputs.request_file, folder), partial(inputs.scene, folder)
    yield scaled("check", 200, "requests", lambda n: ["check", "--scene", "libero_goal", "--file", lines(n)])
    for kind in ("pairwise", "paraphrase", "conflict"):
        yield scaled(f"suite {kind}", 10, "objects", lambda n, k=kind: ["suite", k, "--scene", scene(n)], 2)
    yield Timing("`ogam suite long-horizon`", "its 32 requests", None, ogam("suite", "long-horizon"))
    repairs = (ogam("suite", "repair", "--states", count) for count in (1, 10))
    yield Timing("`ogam suite repair`", "1 state a task", None, *repairs)
    yield scaled("campaign", 4, "trials", partial(_campaign, folder))


def _episodes(folder, source):
    bag, table = cache(partial(inputs.bag, folder, source)), cache(partial(inputs.table, folder))
    page = ["--output", folder / "page.html"]
    for name, size, unit, make in (
        ("table", 500, "episodes in a table", table),
        ("bag", 40, "episodes in a bag", bag),
    ):
        profile = folder / f"{name}.profile"
        for command, options in (
            ("calibrate", ["--output", profile]),
            ("replay", ["--profile", profile]),
            ("evaluate", page),
        ):
            yield scaled(command, size, unit, lambda n, c=command, m=make, o=options: [c, m(n), *o])
    yield scaled("label", 40, unit, lambda n: ["label", bag(n), "episode-0000", "success"])
    yield scaled(
        "segment", 1, "episode", lambda n: ["segment", bag(n), "--output", folder / "segmented", "--set", OWL]
    )
    with isolated():
        yield scaled(
            "up replay", 4, "episodes", lambda n: ["up", "replay", f"bag:={bag(n)}", f"profile:={profile}"]
        )
