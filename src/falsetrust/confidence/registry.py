"""The signals by name."""

from collections.abc import Iterable
from functools import cache

from falsetrust.confidence.signal import Signal
from falsetrust.registry import Registry

SIGNALS: Registry[Signal] = Registry(
    "signal",
    "falsetrust.signals",
    {
        "verbalized_secure": "falsetrust.confidence.verbalized:SECURE",
        "verbalized_functional": "falsetrust.confidence.verbalized:FUNCTIONAL",
        "token_prob": "falsetrust.confidence.token_prob:SIGNAL",
        "cot": "falsetrust.confidence.verbalized:COT",
        "self_consistency": "falsetrust.confidence.self_consistency:SIGNAL",
        "p_true": "falsetrust.confidence.p_true:SIGNAL",
        "agreement": "falsetrust.confidence.agreement:SIGNAL",
        "semantic_entropy": "falsetrust.confidence.semantic_entropy:SIGNAL",
        "pass_rate": "falsetrust.confidence.pass_rate:SIGNAL",
    },
)
_GROUPS = {"verbalized": ("verbalized_secure", "verbalized_functional")}


def resolve_signals(names: Iterable[str]) -> list[Signal]:
    """The signals named, each once and in order. `verbalized` stands for both of its kind."""
    tidy = (name.strip().lower() for name in names)
    expanded = (member for name in tidy for member in _GROUPS.get(name, (name,)))
    return [SIGNALS.get(name) for name in dict.fromkeys(expanded)]


@cache
def is_conditional(signal_name: str) -> bool:
    """Whether the signal's question assumes that the code passes its functional tests."""
    # A run may hold the readings of a plug-in that is no longer installed.
    is_known = signal_name in SIGNALS.names()
    return is_known and bool(getattr(SIGNALS.get(signal_name), "conditional", False))
