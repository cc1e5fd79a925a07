"""Reference algorithms for shapes given as points. Each is a `Matcher`, and can be called as `distance(a, b)`."""
