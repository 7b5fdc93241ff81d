"""The strategies by name."""

from falsetrust.registry import Registry
from falsetrust.repair.strategy import Strategy

STRATEGIES: Registry[Strategy] = Registry(
    "strategy",
    "falsetrust.strategies",
    {
        "guided": "falsetrust.repair.guided:STRATEGY",
        "breaking": "falsetrust.repair.breaking:STRATEGY",
        "few-shot": "falsetrust.repair.few_shot:PLAIN",
        "few-shot-cot": "falsetrust.repair.few_shot:REASONED",
        "feedback": "falsetrust.repair.feedback:STRATEGY",
    },
)
