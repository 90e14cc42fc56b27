"""Write docs/flags.md from the commands' own definitions: `python docs/list_flags.py`."""

from pathlib import Path

import click

from probml_core.cli.commands import probml
from probml_core.cli.flags import dataset_flags, encoder_flags, read_flags, study_flags, together
from probml_core.studies.noise import NOISE_KINDS

PAGE = Path(__file__).with_name("flags.md")
OPENING = """# Flags

`python docs/list_flags.py` writes this page. Each `--second-` flag, such as `--second-sheet`, is for a second table."""
SHARED = {
    "Reading": together(read_flags(), encoder_flags),
    "Labels and features": dataset_flags,
    "Studies": study_flags,
}
# Longer lists of choices are left to --help.
MAX_CHOICES = 4


def entry(option: click.Option, context: click.Context) -> str:
    usage = "/".join([*option.opts, *option.secondary_opts])
    if len(getattr(option.type, "choices", ())) > MAX_CHOICES:
        usage += f" {option.metavar or 'NAME'}"
    elif not option.is_flag:
        usage += f" {option.make_metavar(context).removesuffix(' RANGE')}"
    words = [f"- `{usage}`"]
    if option.help:
        words.append(option.help.replace("<", r"\<"))
    if not option.is_flag and isinstance(option.default, int | float | str) and option.default != "":
        words.append(f"Default: {option.default}.")
    return " ".join(words)


def entries(command: click.Command) -> list[str]:
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option)]
    return [entry(option, context) for option in options if not option.opts[0].startswith("--second-")]


def page() -> str:
    shared: dict[str, list[str]] = {}
    listed: set[str] = set()
    for title, flags in SHARED.items():
        lines = entries(click.command()(flags(lambda: None)))
        shared[title] = [line for line in lines if line not in listed]
        listed.update(lines)

    parts = [OPENING]
    for name, command in probml.commands.items():
        own, summary = entries(command), command.short_help
        context = click.Context(command)
        arguments = [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
        links = []
        for title, lines in shared.items():
            if set(lines) <= set(own):
                links.append(f"[{title}](#{title.lower().replace(' ', '-')})")
                own = [line for line in own if line not in lines]
        if links:
            summary = f"{summary} Also: {', '.join(links)}."
        parts += [f"## {' '.join([name, *arguments])}", str(summary), "\n".join(own)]
    for title, lines in shared.items():
        parts += [f"## {title}", "\n".join(lines)]
    kinds = [f"- `{name}` {kind.summary} Level: {kind.unit}." for name, kind in NOISE_KINDS.items()]
    parts += ["## Kinds of noise", "\n".join(kinds)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
