"""The parts that code which acts on a document is built from. Only some of it may touch the panes."""

from dataclasses import dataclass

from irscope.tui.document import OpenDocument
from irscope.tui.job_queue import JobQueue
from irscope.tui.screens.main import Panes
from irscope.tui.ui import Ui


@dataclass
class Controller:
    document: OpenDocument
    jobs: JobQueue
    ui: Ui


@dataclass
class PaneController(Controller):
    panes: Panes
