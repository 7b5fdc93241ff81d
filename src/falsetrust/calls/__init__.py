"""Paid calls to models."""
