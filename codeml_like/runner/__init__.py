"""Independent tasks on an Executor: progress, failures and resuming."""
