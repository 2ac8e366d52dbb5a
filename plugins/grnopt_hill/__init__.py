"""Plugin."""

GRNOPT_INTERFACE = 1
