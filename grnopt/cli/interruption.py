"""What the long commands say when they are stopped."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from grnopt.errors import GrnoptError


@contextmanager
def carrying_on() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise GrnoptError("Interrupted. Run the same command again to carry on.") from None
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise GrnoptError(
                f"{error.strerror}. Make room, and run the same command again to carry on."
            ) from None
        raise
