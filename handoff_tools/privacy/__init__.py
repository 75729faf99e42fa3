"""What is kept out of everything that we store or show."""
