"""YAML templates with `!Proc` tags. This layer knows no world."""
