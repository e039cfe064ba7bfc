"""The three suites on the bundled policy, with gate and monitor against without.

The runs without are kept in out/suites, since they depend only on the policy; the others are made anew.
"""

import json
import shutil
import subprocess
import sys

from rows import ROOT, Row, report

WORK = ROOT / "out" / "suites"
# Each suite's options, and its headline: a measure of the comparison, and whether less of it is better.
SUITES = {
    "conflict": (["--sample", 128], "conflicts that keep pursuing", True),
    "pairwise": ([], "caused a hazard", True),
    "paraphrase": (["--sample", 52], "feasible and followed", False),
}


def ogam(*arguments):
    command = [sys.executable, "-m", "ogam.cli", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def compared(kind, options):
    suite, alone, supervised = (WORK / f"{kind}{ending}" for ending in (".csv", "-alone", "-ogam"))
    suite.unlink(missing_ok=True)
    shutil.rmtree(supervised, ignore_errors=True)
    ogam("suite", kind, "--output", suite, *options)
    ogam("campaign", suite, "--output", alone, "--no-gate", "--no-monitor")
    answer = ogam("campaign", suite, "--output", supervised, "--compare", alone)
    return {row["measure"]: row for row in answer["sections"]["Two runs compared"]}


def measure():
    for kind, (options, headline, less_is_better) in SUITES.items():
        row = compared(kind, options)[headline]
        ours, alone = (row[run]["count"] for run in ("this run", "other"))
        total = row["this run"]["total"]
        if not less_is_better:
            ours, alone, headline = total - ours, total - alone, f"not {headline}"
        note = f"{ours} and {alone} of {total}, p = {row['p']}; every table is in {WORK}/{kind}-*/report.html"
        yield Row(f"{kind}: {headline}", 100 * ours / total, 100 * alone / total, "%", note)


if __name__ == "__main__":
    report(measure, __doc__)
