"""One module for each job. They return typed results, and print nothing."""
