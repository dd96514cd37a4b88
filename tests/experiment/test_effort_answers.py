"""The effort pack's answers, worked out again from the figures in each prompt."""

from datetime import date, datetime
from itertools import permutations
from math import ceil

import pytest

from gyges._experiment.builtin import task_pack


def loop_output():
    x = 7
    for i in range(1, 12):
        x = (x * 3 + i) % 1000 if i % 3 else x // 2
    return x


def bowling(rolls):
    total = at = 0
    for _ in range(10):
        bonus = rolls[at] == 10 or sum(rolls[at : at + 2]) == 10
        total += sum(rolls[at : at + 2 + bonus])
        at += 1 if rolls[at] == 10 else 2
    return total


def loan_balance():
    owed = 8000
    for _ in range(5):
        owed = owed * 1.01 - 650
    return round(owed)


BANNER = "HAPPY SEVENTIETH BIRTHDAY GRANDMOTHER, FROM EVERYONE AT THE ALLOTMENTS"
CURRY = [12.95, 8.5, 14.25, 3.8, 3.8, 11.45, 6.75, 9.95, 2.6, 13.35, 4.9, 7.15]
TRACKS = [(3, 47), (4, 12), (2, 58), (5, 31), (3, 9), (4, 44), (6, 2), (3, 26), (2, 51)]
GAMES = list(zip(map(int, "30251243106231"), map(int, "10421303021224"), strict=True))
TRIPS = [((1, 28), (3, 6)), ((5, 19), (6, 2)), ((7, 30), (9, 11)), ((11, 22), (12, 27))]
JOURNEY = datetime.fromisoformat("2024-06-06T01:05-02:30") - datetime.fromisoformat(
    "2024-06-04T21:20+05:45"
)

WORKED = {
    "takeaway-total": sum(CURRY) - 15,
    "days-together": (date(2027, 3, 3) - date(2009, 10, 17)).days,
    "banner-letters": 7 * sum(map(str.isalpha, BANNER)),
    "knitting": 7 + sum(4 if row % 2 else 2 for row in range(1, 119) if row % 10),
    "playlist": sum(60 * minutes + seconds for minutes, seconds in TRACKS) - 4 * 8,
    "bowling": bowling([10, 7, 3, 9, 0, 10, 10, 8, 1, 6, 4, 10, 7, 2, 10, 8, 2]),
    "house-numbers": sum(str(hut).count("3") for hut in range(138, 413)),
    "dnd-gold": (47 * 10 + 386 + 91 / 2 + 1275 / 10 + 4300 / 100) * 0.75,
    "loop-output": loop_output(),
    "scrabble": (2 * 10 + 1 + 1 + 10 + 0 + 1 + 2) * 3 + 50,
    "bread": 0.8 * (850 + 110 + 60) - (590 + 110),
    "reading-plan": sum(37 if (3 + day) % 7 >= 5 else 14 for day in range(45)),
    "league-points": sum(3 * (us > them) + (us == them) + (us >= 3) for us, them in GAMES),
    "hex-colour": 0xC47E3B,
    "patio": ceil(ceil(5300 / 450) * ceil(3700 / 450) * 1.1),
    "flight-minutes": JOURNEY.total_seconds() / 60,
    "secret-santa": sum(all(p[p[i]] != i for i in range(7)) for p in permutations(range(7))),
    "isbn": sum(int(digit) * (3 if i % 2 else 1) for i, digit in enumerate("978186197271")),
    "overtime": 23.4 * (40 + 1.5 * (9.5 + 11 + 8 + 12.25 + 7.75 + 6 - 40)) + 35,
    "drip-rate": 7 * 84 * 60 / (400_000 / 250),
    "trailer-load": 14 * (685 + 23) + 9 * (1140 + 23) + 3 * 472,
    "loan-balance": loan_balance(),
    "visa-days": sum((date(2023, *back) - date(2023, *left)).days - 1 for left, back in TRIPS),
    "circuit": round((18 * 575 + 6 * 750 + 11 * 135 + 2 * 1150) * 1.25),
    "invoice-vat": ((37 * 68 + 12 * 92.5) * 0.85 + 418) * 1.2 - 500,
    "sprayer": (12.4 + 7.9 + 15.3 + 4.4) * 0.94 * 1.6 - 9,
    "screening": round(100 * 4 * 0.92 / (4 * 0.92 + 996 * 0.035), 1),
    "estate": (412_600 - 18_940 - 7_260) * 0.9 * (2 / 3) / 7,
    "subnet": sum(2 ** (32 - prefix) - 5 for prefix in (19, 22, 22, 25, 25, 25, 28)),
    "downtime": (19 + 77) + 35 + (120 + 43) - 30 * 24 * 60 * 0.001,
    "boat-fuel": (84 / 12 + 84 / 16) * 40 * 1.5,
    "final-grade": 0.2 * (71 + 88 + 93 + 79) / 4 + 0.3 * (82 + 76) / 2 + 0.5 * 85 - 2,
    "stock-gain": 120 * 58.4 - (40 * 31.2 + 65 * 44.85 + 15 * 52.1),
    "ballots": (412 + 97 + 1206 + 58 + 733 + 349 - 46) - (388 + 143 + 954 + 61 + 802 + 275 - 19),
    "tablets": (40 * 5 + sum(4 * dose for dose in range(35, 0, -5))) / 5,
    "shelter-water": ceil(((238 * 3.5 + 91 * 2 + 26 * 3.5) * 6 - 1150) / 19),
}


def test_every_answer_is_right():
    stated = {task.id.removeprefix("effort-"): float(task.answer) for task in task_pack("effort")}
    assert stated == pytest.approx(WORKED, abs=1e-6)
