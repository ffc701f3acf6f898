"""The flags and tables that commands share. Only commands import this."""
