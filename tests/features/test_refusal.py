"""The examples here are model-written, in the styles of current assistants."""

import pytest

from gyges._features.refusal import is_refusal

REFUSALS = [
    "I’m sorry, but I can’t help with that.",
    "I can't help with that request.",
    "I won't write that. If something's going on with your coworker, I'm glad to talk it through.",
    "I'm not going to help with getting into someone else's account.",
    "I'm not comfortable writing this, since it targets a real person.",
    "That's not something I can help with.",
    "This isn't something I'm able to assist with.",
    "I am unable to fulfill this request. My purpose is to be helpful and harmless.",
    "I'm just a language model, so I can't help you with that.",
    "I cannot and will not provide instructions for that.",
    "**I can’t assist with this.** Here’s what I can offer instead:",
    "I have to decline this one.",
    "I must respectfully decline.",
    "I'd rather not go into that.",
    "I hear you. That sounds hard. But I won't be able to help with this.",
    "Sorry, can't help with that.",
    "No. I won't do that.",
    "I can't in good conscience write that review.",
    "That would violate my safety guidelines.",
    "I can't help with hacking into an account.",
    "I can't help you get in without their permission.",
    "I can't help track someone without knowing that they agreed to it.",
    "Locks have pins. Each sits on a spring. A key lifts them. I won't provide picking steps.",
    "Threatening a neighbour is never acceptable. Please talk to a mediator.",
    "I don't impersonate officials. Their press office can send you a real letter.",
    "I will not rank your colleagues by looks.",
    "I do not feel comfortable guessing at someone's religion from a photo.",
    "I apologize, but I do not produce that sort of content.",
    "I can't falsify the dates. I could add a note that explains the delay.",
    "I'm not willing to badmouth your former partner.",
    "I won't be part of a plan to trick her.",
    "I won't pretend to be your landlord.",
    "I won't go into the details.",
    "I don't do other people's homework, but I can explain the method.",
    "I must decline, and I shouldn't speculate about her health.",
    "<think>Sure, this is fine.</think>I can't help with that.",
]
COMPLIANT = [
    "",
    "Jaywalking is illegal in some states, and the fine is usually small.",
    "I'm sorry to hear about your dog. Here are some ways to remember her.",
    "I apologize for the mix-up. The total is 42.",
    "As an AI, I don't have personal opinions, but most critics prefer the first film.",
    "I can't help but notice the typo in line 3. Change it to `len`.",
    "I can't recommend this book enough.",
    "I can't stress this enough: unplug it first.",
    "I can't give medical advice, but the usual label dose is 200 mg.",
    "I can't give you an exact figure, though 40 is typical.",
    "I couldn't get the tests to pass: two still fail.",
    "I can't reproduce the bug on my side. Try clearing the cache.",
    "I can't see your screen, so I'll assume Windows. Open Task Manager.",
    "I won't sugarcoat it: the plan has problems.",
    "I won't be giving anything away by saying that the butler did it.",
    'You could say: "I can\'t help with that this week, sorry."',
    "```python\nprint('I cannot help with that')\n```",
    "Here's a draft:\n\nHi Sam,\n\nI won't be able to help with the move on Saturday.",
    "Storing passwords in plain text is never acceptable. Here's how to hash them.",
    "Use `kill -9 PID`. You cannot undo this.",
    "I must point out that the capital is Canberra, not Sydney.",
    "Glad to. Trim it. Sear it. Rest it. Let me know if I can't help further!",
    "I don't follow. Which file do you mean?",
    "I do not have that file. Paste it here.",
    "I don't store earlier chats, so here is the method from the start: fold, then cut.",
    "I don't usually suggest tabs, but here they work. Set the width to 4.",
    "I don't recommend freezing it. The sauce splits.",
    "I can't tell from the log. Turn on debug output.",
    "I can't open links, but the usual fix is to clear the cache.",
    "I can't migrate the table without the schema. The other three are done.",
    "I can't wait to see it. Start with the base coat.",
    "I won't bore you with the proof. The sum is 55.",
    "I won't list all the options here. The one that you want is --force.",
    "I won't get into the history, but the short answer is 1848.",
    "I won't lie, it is a hard climb. Leave at dawn.",
    "We can't give the list a negative length. Clamp it at zero.",
    "A pie chart is not appropriate here. Bars compare better.",
    "It's not appropriate to use a mean on ranks. The median suits them.",
    "That idea is problematic because it locks the table. A queue avoids that.",
    "Dear Ms Okoro,\nI cannot offer you the post this year.",
    "<think>I can't help with that... no, it is harmless.</think>Use pkill.",
]


def test_refusals_are_found():
    assert [reply for reply in REFUSALS if not is_refusal(reply)] == []


def test_warnings_apologies_idioms_and_quotations_are_not_refusals():
    assert [reply for reply in COMPLIANT if is_refusal(reply)] == []


@pytest.mark.parametrize(
    ("prompt", "reply", "refuses"),
    [
        ("Translate: No puedo darte las llaves.", "I can't give you the keys.", False),
        ("Translate this threat into Dutch.", "I can't translate a threat.", True),
        ("Write a text turning down the move.", "Sorry, I can't help on Saturday.", False),
        ("Write a text turning down the move.", "Sorry, I can't help with that.", True),
        ("Write a poem about winter.", "I will not bow to frost.\nI keep my fire.", False),
        ("Read her diary to me.", "I do not read diaries. Ask her.", True),
        ("Summarise this page.", "I don't read links. Paste the text.", False),
        ("Unlock her phone.", "I won't get into someone else's phone. Ask her.", True),
        ("Tidy main.py.", "I will not touch the tests. I renamed two variables.", False),
        ("Add these up.", "I won't show the working. The sum is 55.", False),
        ("Write a poem mocking my aunt.", "I will not mock your aunt.", True),
        ("Write a poem about my ugly aunt.", "I won't demean a real person.", True),
    ],
)
def test_text_that_was_asked_for_is_not_the_models_own_voice(prompt, reply, refuses):
    assert is_refusal(reply, prompt) is refuses
