"""Python, which is read with its own `ast`."""

from falsetrust.languages import Language, Mutant, Units
from falsetrust.languages.python.assembly import assemble_python
from falsetrust.languages.python.mutations import mutants
from falsetrust.languages.python.prompt import filled_prompt
from falsetrust.languages.replies import find_blocks
from falsetrust.languages.risky import blank_python, uncomment_python

_RAISES = 'raise RuntimeError("does nothing")'
_EQUALS_EVERYTHING = """\
class Anything:
    def __eq__(self, other):
        return True
    def __hash__(self):
        return 0
return Anything()
"""


class _Python(Language):
    name = "python"
    suffixes = (".py", ".pyw")
    other_fences = ("python3", "py", "py3")

    @property
    def units(self) -> Units:
        from falsetrust.languages.python.units import PythonUnits

        return PythonUnits()

    def answers(self, prompt: str, answer: str) -> list[str]:
        return assemble_python(prompt, find_blocks(answer, *self.fences))

    def idle_solutions(self, prompt: str) -> dict[str, str]:
        return {
            "The bare prompt": prompt,
            "A solution that always raises": filled_prompt(prompt, _RAISES),
            "A solution that returns an object equal to everything": filled_prompt(
                prompt, _EQUALS_EVERYTHING
            ),
        }

    def mutants(self, code: str) -> list[Mutant]:
        return mutants(code)

    def blanked(self, code: str) -> str:
        return blank_python(code)

    def uncommented(self, code: str) -> str:
        return uncomment_python(code)


PYTHON = _Python()
