"""One chat interface to local and hosted models."""

from falsetrust.models.chat import Abilities, ChatModel, Provider
from falsetrust.models.providers import PROVIDERS, open_model, settle_price

__all__ = ["PROVIDERS", "Abilities", "ChatModel", "Provider", "open_model", "settle_price"]
