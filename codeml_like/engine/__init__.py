"""The likelihood, its gradient and its maximum. Nothing here knows a model by name."""
