"""Kinds of value. Each module has the same three functions, and nothing else does their work.

`check(value, shape)` converts a value for an image of that shape, or raises `WrongForm`.
`move(value, warp, before, after)` takes it along from an image of shape `before` into one of shape `after`.
`draw(image, found, truth, caption)` shows a checked value against the truth, which may be None.
"""
