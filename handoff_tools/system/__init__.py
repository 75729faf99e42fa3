"""Files, text, dates and errors. Nothing here knows the product, and most is on a hook's path."""
