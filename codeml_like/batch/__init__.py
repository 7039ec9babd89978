"""Many jobs in one folder, and their summary."""
