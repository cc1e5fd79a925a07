"""Any task under degradations: `sweep` and `breaking_point`, with the metrics that they know by name."""
