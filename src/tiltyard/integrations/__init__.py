"""The text environment in other tools' shapes: for Inspect, MCP clients and TRL."""
