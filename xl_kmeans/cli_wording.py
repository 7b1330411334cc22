"""Click's own headings and refusals, as messages of ours."""

import re
from collections.abc import Iterable

import click

from xl_kmeans.cli_printing import show_and_exit
from xl_kmeans.core.base.messages import KMeansError, listed, tr

_WIDE = "[\u3000-\u9fff\uff01-\uff60]"
_CLOSING = "[、。，；：）”]"


class _Formatter(click.HelpFormatter):
    """Click counts characters and breaks at spaces, so wide ones are padded while it wraps."""

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        super().write_usage(prog, args, _padded(tr("Usage: ")))

    def write_heading(self, heading: str) -> None:
        headings = {"Options": tr("Options:"), "Commands": tr("Commands:")}
        self.write(f"{headings.get(heading, heading)}\n")

    def write_text(self, text: str) -> None:
        super().write_text(_padded(text))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        super().write_dl([(name, _padded(text)) for name, text in rows], col_max, col_spacing)

    def getvalue(self) -> str:
        return re.sub(f"(?<={_WIDE})[ \0]", "", super().getvalue())


def _padded(text: str) -> str:
    """No line may start with a closing mark."""
    return re.sub(f"({_WIDE})(?=({_CLOSING})?)", lambda it: it[1] + ("\0" if it[2] else " "), text)


class _Context(click.Context):
    formatter_class = _Formatter


class WordedCommand(click.Command):
    context_class = _Context

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        if option := super().get_help_option(ctx):
            option.help, option.callback = tr("Show this message and exit."), _show_help
        return option

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise _refusal(ctx, _problem(error, self.get_params(ctx))) from None


class WordedGroup(WordedCommand, click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            message = tr(
                "no such command {name!r}; there are {known}", name=args[0], known=listed(self.commands)
            )
            raise _refusal(ctx, message)
        return super().resolve_command(ctx, args)


def _show_help(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked and not ctx.resilient_parsing:
        show_and_exit(ctx, ctx.get_help())


def _refusal(ctx: click.Context, problem: str) -> KMeansError:
    return KMeansError("{problem} (see {command} --help)", problem=problem, command=ctx.command_path)


def _problem(error: click.UsageError, params: list[click.Parameter]) -> str:
    match error:
        case click.NoSuchOption(option_name=name, possibilities=alike) if alike:
            return tr("no such option {name!r}; did you mean {alike}?", name=name, alike=listed(alike))
        case click.NoSuchOption(option_name=name):
            return tr("no such option {name!r}", name=name)
        case click.BadOptionUsage(option_name=name):
            if any(isinstance(it, click.Option) and it.is_flag and name in it.opts for it in params):
                return tr("option {name!r} does not take a value", name=name)
            return tr("option {name!r} requires an argument", name=name)
        case click.MissingParameter(param=click.Parameter(metavar=name)):
            return tr("missing argument {name!r}", name=name)
        case click.BadParameter(param=click.Option(type=click.Choice(choices=choices), opts=names)):
            return tr("{name} must be one of {choices}", name=names[-1], choices=listed(choices))
        case click.BadParameter(param=click.Option(opts=names)):
            return tr("invalid value for {name}", name=names[-1])
    return tr("too many arguments")
