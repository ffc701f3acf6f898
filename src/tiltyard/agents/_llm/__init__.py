"""Language models behind OpenAI-compatible servers, and their conversations with a world."""
