"""Where tasks come from: templates, files, splits and samplers."""
