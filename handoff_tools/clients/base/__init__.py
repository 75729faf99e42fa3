"""What every client builds on."""
