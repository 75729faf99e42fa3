"""What is known of a work tree: its sessions, its plan, and what is archived of them.

The write path and the briefing both start here, and so agree.
"""
