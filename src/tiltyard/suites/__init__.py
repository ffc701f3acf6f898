"""Sources (templates, task files and folders) turned into named, labelled tasks."""
