"""What a dataset's task score can measure. Each file here defines one task."""

from app.judging.outcomes import Task
from app.judging.registry import Registry
from app.judging.tasks.base import BaseTask

__all__ = ["TASKS", "BaseTask", "is_rated"]

TASKS = Registry(BaseTask, __name__, "srarena.tasks", first=tuple(Task))


def is_rated(task: str | None) -> bool:
    return task is not None and TASKS[task].rated
