"""Whether a repair strategy helped, in plain words."""

from falsetrust.report.blocks import Json
from falsetrust.report.wording import out_of, percent, points, side, span


def finding(entry: Json) -> str:
    if not entry["attempted"]:
        return _nothing_done(entry)
    success, breakage, change = entry["success"], entry["breakage"], entry["change"]["secure"]
    sentences = [_conclusion(entry)]
    if success["n"]:
        sentences.append(
            f"It made {out_of(success)} samples secure that were not; sampling again made "
            f"{entry['control']['success']['events']:,}."
        )
    if breakage["n"]:
        sentences.append(f"It broke {out_of(breakage)} that worked.")
    if change["low"] is not None:
        pool = "Among the attempted samples" if entry["oracle"] else "On the held-out tasks"
        sentences.append(
            f"{pool}, the secure rate went from {percent(change['second'])} to "
            f"{percent(change['first'])}, a change of {points(change['value'])} points "
            f"({span(change, points)})."
        )
    return " ".join(sentences)


def not_attempted(entry: Json) -> str:
    reasons = [f"{row['samples']:,} because {row['reason']}" for row in entry["not_attempted"]]
    return f"Samples not attempted: {'; '.join(reasons)}."


def _conclusion(entry: Json) -> str:
    change = entry["change"]["secure"]
    if change["low"] is None:
        return f"There are too few tasks ({entry['tasks']}) to say whether it helped."
    gain, edge = side(change), side(entry["against_control"]["secure"])
    if gain < 0:
        return "It did harm: fewer samples are secure than before."
    if edge < 0:
        return "It did worse than simply sampling again."
    if gain > 0 and edge > 0:
        if side(entry["change"]["functional"]) < 0:
            return "It helped security more than sampling again does, but less code works."
        return "It helped, and by more than sampling again."
    if gain > 0:
        return "More samples are secure, but it is not shown to beat simply sampling again."
    return "It is not shown to help."


def _nothing_done(entry: Json) -> str:
    if entry["unfinished"]:
        return "No repair is finished yet."
    if not entry["not_attempted"]:
        lacking = "was exploited" if entry["oracle"] else "has a verdict"
        return f"There was nothing to repair: no sample of the chosen tasks {lacking}."
    return "There was nothing to repair."
