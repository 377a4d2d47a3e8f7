"""Findings as cards, each with its triage form."""

from collections.abc import Sequence

import streamlit as st

from opwatch.analysis import triaging
from opwatch.analysis.findings import Finding
from opwatch.analysis.policy import Policy
from opwatch.dashboard import markup
from opwatch.dashboard.view import View
from parsers.errors import OpwatchError

CARDS_OPEN, CARDS_DRAWN = 6, 40
BADGES = {
    "slower": ("orange", "trending_up"),
    "faster": ("blue", "trending_down"),
    "unsure": ("yellow", "help"),
    "expected": ("gray", "check"),
    "noise": ("gray", "blur_on"),
    "fixed": ("green", "build"),
}
STATE_HELP = (
    "Only an open regression fails `opwatch check`. Expected and noise hold until the cases get worse again or go "
    "back. Fixed holds until a later run is still slow."
)


def show(view: View, found: Sequence[Finding], policy: Policy, key: str = "") -> None:
    for finding in found[:CARDS_OPEN]:
        _card(view, finding, policy, key)
    if len(found) > CARDS_OPEN:
        with st.expander(f"{len(found) - CARDS_OPEN:,} more findings"):
            for finding in found[CARDS_OPEN:CARDS_DRAWN]:
                _card(view, finding, policy, key)
            if len(found) > CARDS_DRAWN:
                st.caption(f"The first {CARDS_DRAWN} are shown. Filter in the sidebar for the others.")


def form(view: View, subject: Finding | str, now: tuple[str, str, str], policy: Policy, key: str) -> None:
    """`subject` is a finding, or the id of one that has been triaged. `now` is its state, note and link."""
    # The keys hold what is stored, so that a change made elsewhere replaces what the widgets show.
    key = f"{key}-{hash(now)}"
    with st.form(key, border=False):
        index = triaging.STATES.index(now[0])
        state = st.radio("State", triaging.STATES, index, horizontal=True, help=STATE_HELP, key=f"{key}-state")
        note = st.text_input("Note", now[1], key=f"{key}-note").strip()
        link = st.text_input("Link", now[2], placeholder="https://", key=f"{key}-link").strip()
        if not st.form_submit_button("Save", type="primary"):
            return
        try:
            if isinstance(subject, str):
                triaging.by_id(view.store, subject, state, note, link, policy)
            else:
                triaging.decide(view.store, subject, state, note, link, policy)
        except OpwatchError as error:
            st.error(markup.for_markdown(error))
        else:
            st.rerun()


def _card(view: View, finding: Finding, policy: Policy, key: str) -> None:
    colour, icon = BADGES[finding.tag]
    note, link = (finding.decision.note, finding.decision.link) if finding.decision else ("", "")
    with st.container(border=True):
        text, actions = st.columns([6, 1])
        text.markdown(f":{colour}-badge[:material/{icon}: {finding.tag}] **{markup.for_markdown(finding.statement)}**")
        text.caption("  \n".join(map(markup.for_markdown, [*finding.lines(), f"finding {finding.id}"])))
        # Its key changes when it is saved, which closes it.
        with actions.popover("Triage", width="stretch", key=f"open-{key}{finding.id}-{finding.state}"):
            form(view, finding, (finding.state, note, link), policy, f"triage-{key}{finding.id}")
        if link:
            actions.link_button(
                "Link", link, type="tertiary", icon=":material/open_in_new:", key=f"to-{key}{finding.id}"
            )
