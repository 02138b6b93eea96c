"""The path along which a history is presented, and the branches that it can take instead."""

from irscope.history.tree import History, Step


class Presentation:
    def __init__(self, history: History) -> None:
        self._history = history
        self._prepared = {step for step in history.steps if not step.is_attempt}
        """Steps taken later are off the path, and no branch."""
        self._visited: frozenset[Step] = frozenset()
        self.path: list[Step] = []
        self.shown = history.current
        """The last step visited that is on the path."""
        while self.shown.is_attempt and self.shown.parent:
            self.shown = self.shown.parent
        self.visit(self.shown)

    def visit(self, step: Step) -> bool:
        """Whether it is one to present. If so, the path now goes through it."""
        if step not in self._prepared:
            return False
        self.shown = step
        self._visited |= {step}
        if step not in self.path:
            self.path = self._history.path(step)
            while onward := [each for each in step.children if each in self._prepared]:
                step = step.followed if step.followed and step.followed in onward else onward[0]
                self.path.append(step)
        return True

    def next_stop(self, direction: int) -> Step | None:
        depth = self.shown.depth
        ahead = self.path[depth + 1 :] if direction > 0 else self.path[:depth][::-1]
        return next((step for step in ahead if _is_a_stop(step) or step is self.path[-1]), None)

    def branches(self, step: Step) -> list[Step]:
        """The presented one first."""
        branches = [each for each in step.children if each in self._prepared and not each.is_hidden]
        return sorted(branches, key=lambda each: each not in self.path)

    def unseen_branches(self) -> list[Step]:
        """Those that leave the path, the nearest to its end first."""
        others = (each for step in reversed(self.path) for each in self.branches(step)[1:])
        return [each for each in others if first_stop(each) not in self._visited]


def first_stop(branch: Step) -> Step:
    while not _is_a_stop(branch) and branch.next:
        branch = branch.next
    return branch


def _is_a_stop(step: Step) -> bool:
    """A run is one move, unless it has notes inside."""
    return bool(step.note or step.exercise) or not step.is_inside_a_run
