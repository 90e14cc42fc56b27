"""Taking in a file, and settling what it leaves open."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from pages.parts.common.markdown import code
from pages.parts.common.widgets import show_error
from pages.parts.state.drafts import Upload
from pages.parts.state.workspace import Workspace
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.tables.embedded import names_pictures
from probml_core.tables.table import ReadOptions, Table
from probml_core.wording import counted

FILE_TYPES = [
    "csv",
    "tsv",
    "txt",
    "json",
    "jsonl",
    "ndjson",
    "xlsx",
    "xlsm",
    "xls",
    "parquet",
    "sav",
    "zsav",
    "dta",
    "gz",
]
SEPARATORS = {None: "Automatic", ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}
DECIMALS = {None: "Automatic", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
ENCODINGS = {
    None: "UTF-8",
    "cp1252": "Western European (cp1252)",
    "utf-16": "Unicode text (utf-16)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "mac_roman": "Old Mac",
    "gb18030": "Chinese",
    "cp932": "Japanese",
}


def table_upload(space: Workspace, slot: str, label: str, help: str | None = None) -> Table | None:
    """The table in this slot. The workspace keeps it, and the uploader only takes it in.

    An uploader loses its file on a page switch, and reports none for a moment while one replaces another. So a new
    key empties it after each file, and only the Remove button removes one.
    """
    received = st.session_state.setdefault("files received", Counter())
    key = f"upload {slot} {space.name} {received[slot]}"

    def receive() -> None:
        if file := st.session_state[key]:
            space.receive(slot, file.name, file.getvalue())
            received[slot] += 1

    st.file_uploader(label, FILE_TYPES, key=key, on_change=receive, help=help)
    upload = space.uploads.get(slot)
    if upload is None:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/draft: {code(upload.name)}", width="content")
        st.button("Remove", key=f"remove {slot}", type="tertiary", on_click=space.remove_upload, args=(slot,))
    with st.spinner("Reading the file", show_time=True):
        table, error, sheets = upload.reading
    if error:
        show_error(error)
    unsettled = table is None or any(column.ambiguous_cell for column in table.columns.values())
    # With the options in the key, a tab that was left open takes on those chosen in another.
    options = _options(upload, f"{slot} {id(upload.content)} {upload.options}", sheets, expanded=unsettled)
    if options != upload.options:
        space.uploads[slot] = replace(upload, options=options)
        st.rerun()
    if table and any(names_pictures(own) and (upload.pictures or not own.pictures) for own in table.columns.values()):
        _pictures_upload(space, slot)
    return table


def _pictures_upload(space: Workspace, slot: str) -> None:
    received = st.session_state["files received"]
    key = f"pictures {slot} {space.name} {received['pictures']}"

    def receive() -> None:
        if (file := st.session_state[key]) and slot in space.uploads:
            received["pictures"] += 1
            try:
                pictures = Pictures.unzipped(file.name, file.getvalue())
                space.uploads[slot] = replace(space.uploads[slot], pictures=pictures)
            except InputError as error:
                st.session_state["pictures refused"] = str(error)

    help = "The PNG or JPEG files that the table names."
    st.file_uploader("Pictures, in a zip", ["zip"], key=key, on_change=receive, help=help)
    if refusal := st.session_state.pop("pictures refused", None):
        show_error(refusal)
    if pictures := space.uploads[slot].pictures:
        st.markdown(f":material/photo_library: {code(pictures.name)}, with {counted(len(pictures.files), 'picture')}")


def _options(upload: Upload, key: str, sheets: list[str], *, expanded: bool) -> ReadOptions:
    now = upload.options

    def choose(label: str, choices: dict[str | None, str], value: str | None) -> str | None:
        names: Callable[[str | None], str] = choices.__getitem__
        return st.selectbox(label, list(choices), list(choices).index(value), names, key=f"{label} {key}")

    sheet = now.sheet if now.sheet in sheets else None
    if len(sheets) > 1:
        sheet = choose("Sheet", {None: "Automatic", **{name: name for name in sorted(sheets)}}, sheet)
    with st.expander("How to read the file", expanded):
        left, right = st.columns(2)
        with left:
            decimal = choose("Decimal mark", DECIMALS, now.decimal)
            header_row = st.number_input(
                "Header row", 1, value=now.header_row, placeholder="Automatic", key=f"row {key}"
            )
        with right:
            separator = choose("Separator", SEPARATORS, now.separator)
            encoding = choose("Encoding", ENCODINGS, now.encoding)
    return ReadOptions(sheet, header_row, separator, decimal, encoding)
