"""Strategies that ask a model to mend its code: one small module for each."""
