"""Ending an attempt: what it is charged, and what the run learns from it about the server."""

from gyges.calls.endpoint import Endpoint
from gyges.messages import NOT_BILLED, Reply
from gyges.store.call_log import CallLog, Sent, possible
from gyges.store.database import Store
from gyges.store.spend import Tokens
from gyges.subjects.protocol import FatalError, TransientError, Yielding


def recall_lessons(store: Store, endpoint: Endpoint) -> None:
    hidden = store.note(f"hidden tokens of {endpoint.name}", (0, 0))
    endpoint.hidden_input, endpoint.hidden_output = hidden
    if isinstance(endpoint.subject, Yielding):
        endpoint.subject.given_up.update(store.note(f"refused by {endpoint.name}", ()))
        query = """SELECT DISTINCT served_model FROM calls JOIN attempts ON attempts.id = attempt
            WHERE model = ? AND outcome != 'rerouted'"""
        names = store.execute(query, (endpoint.name,))
        endpoint.subject.answered_as.update(name for (name,) in names)


def record_reply(log: CallLog, endpoint: Endpoint, sent: Sent, reply: Reply) -> Tokens:
    """Returns the charge."""
    charge = endpoint.charge(reply.usage, sent.most, sent.at, reply)
    log.answer(sent.attempt, charge, sent.place, sent.request, reply)
    # Against today's worst case, so that replies which were in flight together count once.
    most = endpoint.worst_case(sent.request)
    if charge.input > most.input or charge.output > most.output:
        endpoint.hidden_input += max(0, charge.input - most.input)
        endpoint.hidden_output += max(0, charge.output - most.output)
        hidden = (endpoint.hidden_input, endpoint.hidden_output)
        log.store.set_note(f"hidden tokens of {endpoint.name}", hidden)
    return charge


def record_failure(
    log: CallLog, endpoint: Endpoint, sent: Sent, error: TransientError | FatalError
) -> Tokens:
    """Returns the charge."""
    billed = NOT_BILLED if isinstance(error, FatalError) else error.billed
    charge = endpoint.charge(possible(billed), sent.most, sent.at, None) if billed else sent.most
    log.fail(sent.attempt, charge, error)
    if isinstance(endpoint.subject, Yielding) and endpoint.subject.given_up:
        # Not the cap: the server may be given a larger window before the next sitting.
        lasting = sorted(endpoint.subject.given_up - {"cap"})
        log.store.set_note(f"refused by {endpoint.name}", lasting)
    return charge
