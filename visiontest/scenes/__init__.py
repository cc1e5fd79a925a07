"""A small ray tracer for convex blocks on a ground plane, and the truth that follows from their geometry."""
