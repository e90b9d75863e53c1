"""The classes that name a scheme in seqeval's `scheme=` argument."""

__all__ = ["BILOU", "IOB1", "IOB2", "IOBES", "IOE1", "IOE2"]


class IOB1:
    """`B` only between neighbours of one type."""


class IOB2:
    """`B` at the start of every mention."""


class IOE1:
    """`E` only between neighbours of one type."""


class IOE2:
    """`E` at the end of every mention."""


class IOBES:
    """Begin, inside, end and single."""


class BILOU:
    """Begin, inside, last and unit."""
