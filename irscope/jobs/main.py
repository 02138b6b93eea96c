"""The worker process, and all that a client can ask of it. Each group of jobs is imported on first use."""

import sys
from typing import TYPE_CHECKING

from irscope.worker.server import serve

if TYPE_CHECKING:
    from irscope.jobs.check import InputFile
    from irscope.jobs.compare import FilePair
    from irscope.jobs.trace import TraceJobs
    from irscope.jobs.values import ValueJobs
    from irscope.jobs.workspace import Workspace


class Jobs:
    @property
    def workspace(self) -> "type[Workspace]":
        from irscope.jobs.workspace import Workspace

        return Workspace

    @property
    def input_file(self) -> "type[InputFile]":
        from irscope.jobs.check import InputFile

        return InputFile

    @property
    def file_pair(self) -> "type[FilePair]":
        from irscope.jobs.compare import FilePair

        return FilePair

    @property
    def trace(self) -> "type[TraceJobs]":
        from irscope.jobs.trace import TraceJobs

        return TraceJobs

    @property
    def values(self) -> "type[ValueJobs]":
        from irscope.jobs.values import ValueJobs

        return ValueJobs


if __name__ == "__main__":
    serve(Jobs(), preload=sys.argv[1])
