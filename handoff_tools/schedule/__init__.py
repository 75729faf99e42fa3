"""Crontab lines and their arithmetic."""
