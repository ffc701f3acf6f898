"""Audits: which tasks can be passed without the skill that they seem to test."""
