"""What every command does with its options before it runs."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from grnopt.errors import InputError


class Command(TyperCommand):
    """Refuses a second value for an option that takes one, where Click would silently drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                name = max(option.opts, key=len)
                raise InputError(f"{name} is given {count} times, and takes one value. Give it once.")
        return super().parse_args(ctx, args)
