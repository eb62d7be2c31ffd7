"""A reviewer elsewhere. The pass runs twice: once as far as the prompt, and again when the answer is in."""

from headway.review.answer import Result
from headway.review.assignment import Assignment, Prompt


class AnswerNeeded(Exception):
    def __init__(self, prompt: Prompt) -> None:
        super().__init__("the outside reviewer has not answered yet")
        self.prompt = prompt


class ExternalHarness:
    reads_prompt = True

    def __init__(self, assignment: Assignment) -> None:
        self._answer = assignment.outside_answer

    def review(self, prompt: Prompt) -> Result:
        if self._answer is None:
            raise AnswerNeeded(prompt)
        return Result(self._answer)
