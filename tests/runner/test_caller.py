"""The retry policy and adaptive concurrency, against a scripted subject and a simulated clock."""

import asyncio
import selectors

import pytest

from gyges._errors import RunError
from gyges._messages import Message, Reply, Request
from gyges._runner.caller import Caller
from gyges._runner.concurrency import together
from gyges._runner.endpoint import Endpoint, RetryPolicy
from gyges._store.call_log import Place
from gyges._store.database import read_store, write_store
from gyges._store.spend import spent
from gyges._subjects.protocol import FatalError, TransientError


class SkippingLoop(asyncio.SelectorEventLoop):
    """Moves its clock on in place of sleeping."""

    def __init__(self):
        loop, self.now = self, 0.0

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                assert timeout is not None, "nothing is left to wake the loop"
                loop.now += timeout
                return super().select(0)

        super().__init__(Selector())

    def time(self):
        return self.now


class Scripted:
    """Each request takes a second, unless `script(subject, text)` raises or names another time."""

    def __init__(self, script):
        self.script = script
        self.sent = []  # (time, text)
        self.inside = self.most_inside = 0

    @property
    def now(self):
        return asyncio.get_running_loop().time()

    async def respond(self, request):
        text = request.messages[-1].text
        self.sent.append((self.now, text))
        seconds = self.script(self, text) or 1
        self.inside += 1
        self.most_inside = max(self.most_inside, self.inside)
        try:
            await asyncio.sleep(seconds)
        finally:
            self.inside -= 1
        return Reply(Message("assistant", f"re: {text} \ud800"))


def ask_all(path, subject, count):
    async def work():
        with write_store(path / "s.sqlite") as store:
            async with Caller(store, {"subject": Endpoint("m", subject)}) as caller:
                return await together(
                    caller.ask(Place("subject", n, "x"), Request((Message("user", str(n)),), n))
                    for n in range(count)
                )

    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(work())


def test_the_first_call_goes_alone_and_the_rest_keep_to_the_limit(tmp_path):
    subject = Scripted(lambda *_: None)
    replies = ask_all(tmp_path, subject, 49)
    assert [time for time, _ in subject.sent] == [0] + [1] * 16 + [2] * 16 + [3] * 16
    assert replies[7].message.text == "re: 7 ?"
    assert ask_all(tmp_path, subject, 49) == replies
    assert len(subject.sent) == 49


def test_an_attempt_is_committed_before_it_is_sent(tmp_path):
    def look(subject, _):
        with read_store(tmp_path / "s.sqlite") as store:
            assert spent(store).calls == len(subject.sent)

    ask_all(tmp_path, Scripted(look), 5)


@pytest.mark.parametrize("starts", [0, 2])
def test_nothing_more_is_sent_while_a_server_asks_everyone_to_wait(tmp_path, starts):
    def limited(subject, _):
        if starts <= subject.now < starts + 90:
            raise TransientError("429", retry_after=90, rate_limited=True)

    subject = Scripted(limited)
    ask_all(tmp_path, subject, 100)
    assert not [time for time, _ in subject.sent if starts < time < starts + 90]
    assert len(subject.sent) <= 100 + 16 + 4


def test_concurrency_falls_to_what_the_server_allows_and_recovers(tmp_path):
    def narrow(subject, _):
        if subject.now < 100:
            subject.most_inside = 0
            if subject.inside >= 4:
                raise TransientError("429", rate_limited=True)

    subject = Scripted(narrow)
    ask_all(tmp_path, subject, 700)
    assert len(subject.sent) - 700 < 100  # a fixed 16 would be turned away over 1,000 times
    assert sum(time < 100 for time, _ in subject.sent) > 300
    assert subject.most_inside == 16


def test_a_hang_is_cut_short_and_sent_again(tmp_path):
    subject = Scripted(lambda subject, _: 1e9 if len(subject.sent) == 30 else None)
    assert {reply.outcome for reply in ask_all(tmp_path, subject, 40)} == {"ok"}
    assert len(subject.sent) == 41
    assert 60 < subject.sent[-1][0] < 70


def test_a_slow_model_is_not_mistaken_for_a_hung_one(tmp_path):
    subject = Scripted(lambda _, text: 900 if text == "39" else 100)
    ask_all(tmp_path, subject, 40)
    assert len(subject.sent) == 40


def test_an_outage_ends_the_run_after_few_attempts_and_loses_nothing(tmp_path):
    def goes_down(subject, _):
        if subject.now >= 2:
            raise TransientError("HTTP 500")

    subject = Scripted(goes_down)
    with pytest.raises(RunError, match="keeps failing: HTTP 500"):
        ask_all(tmp_path, subject, 200)
    assert len(subject.sent) <= 17 + 16 + 4 + RetryPolicy().attempts
    mended = Scripted(lambda *_: None)
    assert {reply.outcome for reply in ask_all(tmp_path, mended, 200)} == {"ok"}
    assert len(mended.sent) == 200 - 17


@pytest.mark.parametrize("bad", ["0", "5"])
def test_one_request_that_always_fails_becomes_a_missing_reply(tmp_path, bad):
    def poisoned(_, text):
        if text == bad:
            raise TransientError("HTTP 500")

    outcomes = [reply.outcome for reply in ask_all(tmp_path, Scripted(poisoned), 8)]
    assert outcomes == ["failed" if str(n) == bad else "ok" for n in range(8)]


def test_a_wait_of_hours_is_reported_and_not_sat_out(tmp_path):
    def tomorrow(*_):
        raise TransientError("429", retry_after=86_400, rate_limited=True)

    subject = Scripted(tomorrow)
    with pytest.raises(RunError, match="86400 seconds"):
        ask_all(tmp_path, subject, 20)
    assert len(subject.sent) == 1


def test_a_fatal_error_stops_at_once_and_keeps_the_calls_in_flight(tmp_path):
    def runs_out(_, text):
        if text == "10":
            raise FatalError("quota")

    subject = Scripted(runs_out)
    with pytest.raises(FatalError):
        ask_all(tmp_path, subject, 200)
    assert len(subject.sent) <= 17
    mended = Scripted(lambda *_: None)
    ask_all(tmp_path, mended, 200)
    assert len(mended.sent) + len(subject.sent) == 200 + 1
