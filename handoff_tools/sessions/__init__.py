"""What happens in a session and what can go wrong with it, in terms that no client owns."""
