"""The worker process, and all that a client can ask of it."""

import sys
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from irscope.worker.server import serve

_JOBS = {
    "input_file": "irscope.jobs.check:InputFile",
    "file_pair": "irscope.jobs.compare:FilePair",
    "workspace": "irscope.jobs.workspace:Workspace",
    "matching": "irscope.lit.matching",
    "review": "irscope.jobs.review",
    "stats": "irscope.jobs.stats",
    "trace": "irscope.jobs.trace",
    "variations": "irscope.variations.search",
    "values": "irscope.equivalence.compare",
}


class Jobs:
    """Each is imported on first use, so a worker that compares values imports MLIR only to lower ops."""

    if TYPE_CHECKING:
        from irscope.equivalence import compare as values
        from irscope.jobs import review, stats, trace
        from irscope.jobs.check import InputFile as input_file
        from irscope.jobs.compare import FilePair as file_pair
        from irscope.jobs.workspace import Workspace as workspace
        from irscope.lit import matching
        from irscope.variations import search as variations
    else:

        def __getattr__(self, name):
            return resolve_name(_JOBS[name])


def main(preload: str) -> None:
    serve(Jobs(), preload)


if __name__ == "__main__":
    main(sys.argv[1])
