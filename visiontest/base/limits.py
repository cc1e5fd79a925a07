"""Limits on what a file may claim, set above what real data needs so that a damaged one is refused at once."""

MAX_PIXELS = 170_000_000
# In one image or map with all its bands.
MAX_VALUES = 4 * MAX_PIXELS
MAX_ARCHIVE_BYTES = 64 * 2**30
MAX_ARCHIVE_MEMBERS = 2_000_000
# Rows, classes or models that a text file's header may announce.
MAX_DECLARED_COUNT = 50_000_000
