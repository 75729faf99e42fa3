"""Crontab lines and schedule arithmetic."""
