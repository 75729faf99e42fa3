"""One module for each thing that a user asks for. They return typed results, and print nothing."""
