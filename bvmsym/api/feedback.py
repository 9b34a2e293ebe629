"""The result of `d.check`, and the tasks that it marks."""

from bvmsym.api.view import View
from bvmsym.errors import InputError
from bvmsym.present import worked
from bvmsym.present.documents.apart import LIMIT, apart
from bvmsym.present.documents.document import Content, Document, Grid, Paragraph, Section
from bvmsym.present.printers.text import inline_text
from bvmsym.present.shown import Shown
from bvmsym.present.teaching.marks import marks_document
from bvmsym.present.teaching.tasks import Task, tasks
from bvmsym.teaching.marking import Marks
from bvmsym.theory.derivation import Derivation


class Feedback(Shown, Marks):
    """It is true, as `correct` is, when every part is right."""

    def __bool__(self) -> bool:
        return self.correct

    @property
    def faults(self) -> dict[str, str]:
        """For each part that is wrong, the first condition that it breaks."""
        return {name: inline_text(Paragraph(*fault)) for name, fault in self.parts.items() if fault}

    def document(self) -> Document:
        return marks_document(self)


class Note(View):
    """A hint or an answer."""

    def __init__(self, derivation: Derivation, block: Content) -> None:
        super().__init__(derivation)
        self._block = block

    def document(self) -> Document:
        return apart(Document("", [Section("", [self._block])]), LIMIT)


class Tasks(View):
    """Each has the name of its part in `d.check`."""

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(tasks(self._derivation))

    def hint(self, part: str) -> Note:
        """How to begin, without the result."""
        return Note(self._derivation, self._task(part).hint)

    def answer(self, part: str) -> Note:
        """One that `check` accepts."""
        return Note(self._derivation, self._task(part).answer())

    def _task(self, part: str) -> Task:
        if part not in self.parts:
            raise InputError(f"This problem has no task {part!r}. Its tasks are {', '.join(self.parts)}.")
        return tasks(self._derivation)[part]

    def document(self) -> Document:
        rows = [(f"`{part}`", task.question) for part, task in tasks(self._derivation).items()]
        return worked.qualified(self._derivation, Document("", [Section("", [Grid(("Part", "Task"), rows)])]))
