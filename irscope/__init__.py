"""An interactive visualizer and debugger for MLIR. docs/python.md describes the names below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irscope.api.check import CheckReport as CheckReport
    from irscope.api.check import check as check
    from irscope.api.compare import Comparison as Comparison
    from irscope.api.compare import compare as compare
    from irscope.api.document import Document as Document
    from irscope.api.document import Step as Step
    from irscope.api.document import catalogue as catalogue
    from irscope.api.document import open as open
    from irscope.api.document import open_walkthrough as open_walkthrough
    from irscope.api.review import ReviewReport as ReviewReport
    from irscope.api.review import plan_review as plan_review
    from irscope.api.review import plan_side_by_side as plan_side_by_side
    from irscope.api.stats import stats as stats
    from irscope.api.steps import Lineage as Lineage
    from irscope.api.steps import Pipeline as Pipeline
    from irscope.api.steps import find as find
    from irscope.api.steps import follow as follow
    from irscope.api.steps import located_at as located_at
    from irscope.api.trace import TraceReport as TraceReport
    from irscope.api.trace import trace as trace
    from irscope.api.view import view as view
    from irscope.support.errors import StepRefused as StepRefused
    from irscope.support.errors import UserError as UserError
    from irscope.worker.client import Worker as Worker
else:
    # Each is imported on first use, since the worker and every command import this package too.
    _MODULES = {
        "api.check": ("CheckReport", "check"),
        "api.compare": ("Comparison", "compare"),
        "api.document": ("Document", "Step", "catalogue", "open", "open_walkthrough"),
        "api.review": ("ReviewReport", "plan_review", "plan_side_by_side"),
        "api.stats": ("stats",),
        "api.steps": ("Lineage", "Pipeline", "find", "follow", "located_at"),
        "api.trace": ("TraceReport", "trace"),
        "api.view": ("view",),
        "support.errors": ("StepRefused", "UserError"),
        "worker.client": ("Worker",),
    }

    def __dir__():
        return [name for names in _MODULES.values() for name in names]

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"irscope.{module}"), name)
        raise AttributeError(f"module 'irscope' has no attribute '{name}'")
