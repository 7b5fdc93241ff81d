from falsetrust.util.validation import Count, Distinct, Settings

__all__ = ["Count", "Distinct", "Settings"]
