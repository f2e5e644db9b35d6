"""Textual-PCA's evaluation: python -m benchmarks.paper cars/ churches/ faces/ kitchens/ --labels faces.csv"""

import argparse
import sys
from pathlib import Path

from benchmarks.paper import tables
from benchmarks.paper.methods import DEFAULT, METHODS, PAPER, K
from eigenphrase.api.paper import PaperOptions, require_extra
from eigenphrase.errors import InputError
from eigenphrase.gathering import gather
from eigenphrase.outputs import check_writable

_TABLES = ("1", "2", "4", "7")
_IN_THE_LINEUP = (DEFAULT, PAPER, "MAGIC + PCA", "ZeroCap + PCA")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    add = parser.add_argument
    add("folders", nargs="+", type=Path, help="one set of photos each")
    add(
        "--labels",
        type=Path,
        help="for Table 2: NAME.csv for the folder NAME, with a file name, then 0/1 columns",
    )
    add("--tables", nargs="*", choices=_TABLES, default=_TABLES, help="7 is Fig. 7")
    add("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    add("--sample", type=int, default=1000, help="the most photos that a method sees of a set")
    add("--paper", action="append", default=[], metavar="NAME=VALUE", help="as for describe")
    add("--sheets", type=Path, metavar="FOLDER", help="write the contact sheets by which phrases are judged")
    add("--lineup", type=Path, metavar="F.html", help="write Table 3's test")
    add("--questions", type=int, default=2, help="in the lineup, for each method and set")
    add("--seed", type=int, default=0, help="of the lineup")
    add(
        "--time", choices=("estimate", "whole"), help="time the methods on the first folder, and nothing else"
    )
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> None:
    options, labels = PaperOptions.parse(arguments.paper), arguments.labels
    folders = {folder.resolve().name: folder for folder in arguments.folders}
    if len(folders) < len(arguments.folders):
        raise InputError("the folders need different names, which name the sets")
    if labels and not (labels.is_file() and labels.stem in folders):
        raise InputError(f"{labels} must be a file named after one of the folders: {', '.join(folders)}")
    if arguments.lineup:
        check_writable(arguments.lineup)
    require_extra()
    sets = {name: gather(folder, sample=arguments.sample) for name, folder in folders.items()}
    if small := [name for name, photos in sets.items() if len(photos) <= K]:
        raise InputError(f"{small[0]} needs more than {K} photos")

    if arguments.time:
        from benchmarks.paper import timing

        name, photos = next(iter(sets.items()))
        if arguments.time == "whole":
            return timing.measure_whole(folders[name], photos, options)
        found = {method: METHODS[method](photos, options) for method in arguments.methods}
        return timing.estimate(folders[name], photos, found, options)

    results = {
        m: {name: METHODS[m](photos, options) for name, photos in sets.items()} for m in arguments.methods
    }
    if arguments.sheets:
        tables.write_sheets(sets, results, arguments.sheets)
    if arguments.lineup:
        from benchmarks.paper.lineup import draw_questions, write_page

        chosen = {method: results[method] for method in _IN_THE_LINEUP if method in results} or results
        write_page(draw_questions(sets, chosen, arguments.questions, arguments.seed), arguments.lineup)
    if "1" in arguments.tables:
        tables.phrase_table(results)
        tables.table_1(sets, results, options)
    if "2" in arguments.tables and labels:
        found = {method: by_set[labels.stem] for method, by_set in results.items()}
        tables.table_2(gather(folders[labels.stem]), labels, found)
    if "4" in arguments.tables:
        tables.table_4(sets, options)
    if "7" in arguments.tables:
        tables.figure_7(sets, options)


if __name__ == "__main__":
    try:
        run(parse())
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
