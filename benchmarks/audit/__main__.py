"""How much of what was planted in the test sets is found, beside CleanVision and cleanlab.

    python -m benchmarks.audit DATA SCRATCH [MEASURE ...]

DATA holds the sets of docs/figures/data.md. Edited photos are kept under SCRATCH.
"""

import argparse
from pathlib import Path

from benchmarks.audit.findings import clean, copies, faults, flips, leaks, strays
from benchmarks.audit.words import drift, random, shortcuts, slices

measures = {
    one.__name__: one
    for one in (leaks, copies, flips, faults, strays, clean, slices, shortcuts, random, drift)
}
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("data", type=Path)
parser.add_argument("scratch", type=Path)
parser.add_argument("measures", nargs="*", default=list(measures), help=", ".join(measures))
arguments = parser.parse_args()
for name in arguments.measures:
    measures[name](arguments.data.resolve(), arguments.scratch.resolve())
