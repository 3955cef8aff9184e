"""The notes that the playbook events keeps on a Node."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodename.kube.plugins.module_utils._aws.events import Kind
from ansible_collections.nodename.kube.plugins.module_utils._kube.nodes import NOTES, summarise
from ansible_collections.nodename.kube.plugins.plugin_utils._model import notes
from ansible_collections.nodename.kube.plugins.plugin_utils._model.notes import Note, NoteState
from ansible_collections.nodename.kube.plugins.plugin_utils._model.settings import Settings
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.book import Book
from ansible_collections.nodename.kube.plugins.plugin_utils._workflows.events.journal import in_words
from tests.support.ansible import ROOT
from tests.support.apiserver import node_object

QUICK = settings(derandomize=True, deadline=None, database=None)
TIMES = st.floats(0, 4e9)
NOTE = st.builds(
    Note,
    kind=st.sampled_from(list(notes.REASONS)),
    instance=st.just("i-0123456789abcdef0"),
    time=TIMES,
    state=st.sampled_from(NoteState),
    what=st.text(max_size=5),
    deadline=TIMES,
    end=TIMES,
    began=TIMES,
)
JUNK = st.none() | st.floats() | st.integers() | st.text(max_size=3) | st.lists(st.none(), max_size=1)


def with_notes(text):
    return summarise(node_object("n", annotations={NOTES: text}))


def test_what_the_first_schema_stored_still_holds_and_lifts_a_cordon():
    """The file never changes."""
    node = summarise(json.loads((ROOT / "tests/fixtures/stored/node_with_events.json").read_text()))
    found = [(note.kind, note.state) for note in notes.load(node).values()]
    assert found == [
        (Kind.STATE_CHANGE, NoteState.OVER),
        (Kind.SCHEDULED_CHANGE, NoteState.WAITING),
        (Kind.REBALANCE_RECOMMENDATION, NoteState.CORDONED),
    ]
    for now, ended in ((1_800_000_200, None), (1_800_003_800, ["rebalance"])):
        book = Book(node, Settings({}), now)
        book.review({}, {})
        assert (book.edit() or {}).get("ended") == ended


@QUICK
@given(st.dictionaries(st.text(max_size=5), NOTE, max_size=3), st.booleans())
def test_notes_come_back_as_they_were_written(written, claimed):
    text = notes.dumps(written)
    node = with_notes(notes.with_claim(text, "token") if claimed else text)
    assert (notes.load(node), notes.is_claimed(node)) == (written, claimed)


@QUICK
@given(NOTE, st.sampled_from(Note._fields), JUNK)
def test_a_damaged_note_is_dropped_or_can_be_reviewed(note, field, junk):
    document = json.loads(notes.dumps({"damaged": note, "sound": note}))
    document["notes"]["damaged"][field] = junk
    book = Book(with_notes(json.dumps(document)), Settings({}), 1e9)
    book.review({}, {})
    assert "sound" in book.notes
    assert all(map(in_words, book.decisions))
