"""GIANT's three servers: the Web API that EARS calls, the Coordinator and the Communicators."""
