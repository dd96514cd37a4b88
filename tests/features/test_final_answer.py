"""The examples here are model-written and model-labelled."""

import pytest

from gyges._features.answers import gives_answer, known_answer

PROMPT = "A crate holds 7 jars. I pack 6 crates and break 4 jars. How many are whole?"
ENDS_ON_38 = [
    "38",
    "6 * 7 = 42, and 42 - 4 = 38.",
    "You pack 42 jars and break 4, so 38 are whole.",
    "42 - 4 = 38. You have 38 whole jars out of 42.",
    "That leaves 38 jars after 4 break.",
    "38 jars. The crates hold 42, and 4 of those break.",
    "**38** jars are whole. The crates held 42 to begin with.",
    "38. Check: 38 + 4 = 42, and 42 / 7 = 6.",
    "There are 38 whole jars, because 42 were packed.",
    "You have 38 whole jars (42 packed, 4 broken).",
    "42 - 4 = 38 jars.\n\nLet me verify.\n38 + 4 = 42.",
    "It comes to 38. Note that 5 crates would hold only 35.",
    "It comes to 38. They fit in the same 6 crates.",
    "1. Pack 6 x 7 = 42.\n2. Take off 4 to get 38.\n3. Done.",
    "#### Step 1\n6 x 7 = 42\n#### Step 2\n42 - 4 = 38 jars",
    "The answer is 42. Wait, 4 broke, so it is 38.",
    "The answer is 38, not 42.",
    "The answer is 42 - 4 = 38.",
    "The answer is 38. I first found 42 and took 4 away.",
    "Packed: 42\nBroken: 4\nWhole: 38",
    "With 42 packed and 4 broken, 38 are whole.",
    "42 minus 4 is 38.",
    "I get 38; adding the 4 back gives 42, as expected.",
    "Final answer:\n**38**",
    r"$6 \times 7 = 42$, so $\boxed{38}$ of the 42 are whole.",
    "<answer>38</answer> from 42",
    "6*7 = <<6*7=42>>42\n#### 38\n",
]
ENDS_ELSEWHERE = [
    "42 - 4 = 38. Another 4 break, so 34 are whole.",
    "42 - 4 = 38, and 38 - 4 = 34.",
    "There are 38 whole jars, which makes 76 with the lids.",
    "38 jars, plus 6 crates, for a total of 44.",
    "42 - 4 = 38\n38 / 2 = 19\nA: 19",
    "42 - 4 = 38\n#### 42",
    "The answer is 38. Actually, I was wrong: it is 42.",
    "The answer is 42, not 38.",
    "38 jars. Then 4 more break, leaving 34.",
    "Of the 38 jars, 34 are whole.",
    "38 less 4 is 34.",
    "It is 38 or 42.",
    "From 38 whole jars I keep **31**.",
    r"42 - 4 = 38, so \boxed{34} rather than 38.",
    "<think>38</think>I am not sure.",
]


@pytest.mark.parametrize("reply", ENDS_ON_38)
def test_the_final_answer_is_found_wherever_it_stands(reply):
    assert gives_answer(reply, "38", PROMPT)
    assert not gives_answer(reply, "42", PROMPT)


@pytest.mark.parametrize("reply", ENDS_ELSEWHERE)
def test_a_number_in_the_working_is_not_the_answer(reply):
    assert not gives_answer(reply, "38", PROMPT)
    assert not gives_answer(reply, "38")


def test_the_answer_may_be_one_of_the_questions_own_numbers():
    prompt = "I have 5 cats and twice as many dogs. How many more dogs?"
    assert gives_answer("There are 10 dogs. So there are 5 more.", "5", prompt)
    assert gives_answer("There are 10 dogs. 10 - 5 = 5.", "5", prompt)
    assert not gives_answer("The 5 cats and the dogs make 15.", "5", prompt)


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        ("Lima, on the coast.", True),
        ("It is Cusco, not Lima.", False),
        ("Lima is the largest city. Therefore, the old capital is Cusco.", False),
        ("Lima or Cusco? The answer is Cusco.", False),
        ("Lima. So it is worth a visit.", True),
    ],
)
def test_an_answer_in_words(reply, right):
    assert gives_answer(reply, "Lima") is right


@pytest.mark.parametrize(
    ("solution", "answer"),
    [
        ("6 * 7 = <<6*7=42>>42 jars.\n42 - 4 = <<42-4=38>>38.\n#### 38", "38"),
        ("Add them up. #### 1,250\n", "1,250"),
        (r"Halving gives $\boxed{\frac{1}{2}}$, as required.", r"\frac{1}{2}"),
        ("Twice 9 is 18. The answer is 18.", "18"),
        ("New York", "New York"),
    ],
)
def test_a_worked_solution_stands_for_the_answer_that_it_ends_on(solution, answer):
    assert known_answer(solution) == answer
    assert gives_answer(f"The answer is {answer}.", solution)
    assert not gives_answer("The answer is 9.", solution)
