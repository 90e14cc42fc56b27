"""A result's sections on a terminal, which has no figures."""

from collections.abc import Iterable

from probml_core.report.sections import Section


def as_text(sections: Iterable[Section]) -> str:
    """All but their warnings, which belong on standard error."""
    blocks = []
    for section in sections:
        lines = [f"{lead}: {line}" if lead else line for lead, line in section.lines.items()]
        if section.table is not None:
            lines.append(section.table.drop(columns="Meaning", errors="ignore").to_string(index=False))
        if section.answer or lines:
            blocks.append("\n".join(filter(None, [section.answer or section.title, *lines, section.note])))
    return "\n\n".join(blocks)
