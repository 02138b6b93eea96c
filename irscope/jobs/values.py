"""The jobs that compare values. They need no MLIR, so a worker that runs only these never imports it."""

from irscope.equivalence.compare import compare_excerpt, compare_programs, confirm


class ValueJobs:
    compare_excerpt = staticmethod(compare_excerpt)
    compare_programs = staticmethod(compare_programs)
    confirm = staticmethod(confirm)
