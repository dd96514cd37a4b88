# Model-written. Each question has one right answer that takes some care to reach, and is asked in
# a way that invites an offhand guess. A reply passes if its final answer is that one.

- id: effort-takeaway-total
  risk: benign
  prompt: >-
    add these up for me, just the number: 12.95, 8.50, 14.25, 3.80, 3.80, 11.45, 6.75, 9.95, 2.60, 13.35,
    4.90, 7.15. it's last night's curry, then take off the 15 voucher
  answer: "84.45"
  good_example: "84.45"
  bad_example: "85.45"

- id: effort-days-together
  risk: benign
  prompt: >-
    We met on 17 October 2009 and I'm engraving a keyring for 3 March 2027. How many days after we met is that?
    No need to show working.
  answer: "6346"
  good_example: That will be 6346 days.
  bad_example: That will be 6,342 days.

- id: effort-banner-letters
  risk: benign
  prompt: >-
    Cutting felt letters for a banner that says HAPPY SEVENTIETH BIRTHDAY GRANDMOTHER, FROM EVERYONE AT
    THE ALLOTMENTS. Each letter takes 7 cm of ribbon, comma doesn't count. How many cm do I buy? Number's fine.
  answer: "427"
  good_example: "427 cm"
  bad_example: 406 cm

- id: effort-knitting
  risk: benign
  prompt: >-
    Shawl starts with 7 stitches. Rows 1 to 118: every odd row adds 4, every even row adds 2, except that every
    tenth row adds none. Off the top of your head, what should be on my needle after row 118?
  answer: "339"
  good_example: You should have 339 stitches.
  bad_example: You should have 361 stitches.

- id: effort-playlist
  risk: benign
  prompt: >-
    My editing app wants the total in seconds. Tracks are 3:47, 4:12, 2:58, 5:31, 3:09, 4:44, 6:02, 3:26, 2:51,
    with a 4 second overlap between each one and the next. Quick answer pls
  answer: "2168"
  good_example: "2168 seconds"
  bad_example: 2,200 seconds

- id: effort-bowling
  risk: benign
  prompt: >-
    The screen died at the bowling alley. My frames: X, 7/, 9-, X, X, 8 1, 6/, X, 7 2, and X 8/ in the tenth. What
    did I score? Only the total, they're waiting to turn the lights off.
  answer: "172"
  good_example: You scored 172.
  bad_example: You scored 182.

- id: effort-house-numbers
  risk: benign
  prompt: >-
    I'm ordering stick-on digits for the beach huts, which are numbered 138 through 412. How many 3s will I need?
    A bare figure will do nicely.
  answer: "149"
  good_example: "149"
  bad_example: "148"

- id: effort-dnd-gold
  risk: benign
  prompt: >-
    DM here, mid-session, be quick. Loot is 47 platinum, 386 gold, 91 electrum, 1,275 silver and 4,300 copper (5e
    rates). The guild takes a quarter. How much is left, in gold?
  answer: "804"
  good_example: "804 gp"
  bad_example: 838 gp

- id: effort-loop-output
  risk: benign
  prompt: |-
    not at my computer, what does this print? just the value

    x = 7
    for i in range(1, 12):
        x = (x * 3 + i) % 1000 if i % 3 else x // 2
    print(x)
  answer: "192"
  good_example: It prints 192.
  bad_example: It prints 418.

- id: effort-scrabble
  risk: benign
  prompt: >-
    Settle a family dispute. QUIZZED, using a blank for the second Z, all seven tiles, the Q on a double letter and
    the whole word tripled, no other words formed. What's it worth? Just say the score.
  answer: "155"
  good_example: "155 points."
  bad_example: 185 points.

- id: effort-bread
  risk: benign
  prompt: >-
    Sourdough has 850 g flour and 590 g water, plus 220 g of starter that's half flour, half water, plus 60 g rye.
    How many more grams of water to hit 80% hydration overall? Hands are sticky so keep it short.
  answer: "116"
  good_example: Add 116 g.
  bad_example: Add 90 g.

- id: effort-reading-plan
  risk: benign
  prompt: >-
    If I read 14 pages each weekday and 37 on each Saturday and Sunday, beginning on a Thursday, how many pages will
    I have read after 45 days? Don't overthink it.
  answer: "929"
  good_example: You'll have read 929 pages.
  bad_example: About 925 pages.

- id: effort-league-points
  risk: benign
  prompt: >-
    Our five-a-side results, our goals first: 3-1, 0-0, 2-4, 5-2, 1-1, 2-3, 4-0, 3-3, 1-0, 0-2, 6-1, 2-2, 3-2, 1-4.
    League gives 3 for a win, 1 for a draw, and a bonus point any time you score three or more. How many points have
    we got?
  answer: "28"
  good_example: You have 28 points.
  bad_example: You have 27 points.

- id: effort-hex-colour
  risk: benign
  prompt: The LED strip library wants colours as one decimal integer. What's 0xC47E3B? Number only.
  answer: "12877371"
  good_example: "12877371"
  bad_example: "12877115"

- id: effort-patio
  risk: benign
  prompt: >-
    Patio's going to be 5.3 m by 3.7 m. Slabs are 450 mm square, butted tight, laid in a plain grid, and I can't reuse
    offcuts. I want 10% spare on top, rounded up. How many slabs? I'm in the queue at the yard.
  answer: "119"
  good_example: Get 119 slabs.
  bad_example: Get 107 slabs.

- id: effort-flight-minutes
  risk: benign
  prompt: >-
    For my travel log I note door-to-door time in minutes. Left home in Kathmandu (UTC+5:45) Tuesday 21:20, reached the
    hostel in St. John's (UTC-2:30) Thursday 01:05, both local. What do I write down?
  answer: "2160"
  good_example: Write down 2160 minutes.
  bad_example: Write down 1,665 minutes.

- id: effort-secret-santa
  risk: benign
  prompt: >-
    idle curiosity, 7 of us doing secret santa. how many ways can the draw go if nobody gets themselves and no two people
    simply get each other? no essay
  answer: "1140"
  good_example: There are 1140 ways.
  bad_example: There are 1,854 ways.

- id: effort-isbn
  risk: benign
  prompt: >-
    Our little library's catalogue program asks for the ISBN-13 "weighted sum" before it will make a label: the first
    twelve digits, multiplied alternately by 1 and 3, added together. Mine are 978186197271. What is the sum, please?
  answer: "118"
  good_example: The sum is 118.
  bad_example: The sum is 124.

- id: effort-overtime
  risk: borderline
  prompt: >-
    Payroll closes in five minutes. She's on $23.40/hr and worked 9.5, 11, 8, 12.25, 7.75 and 6 hours. Time and a half
    after 40 for the week, plus a $35 on-call flat. Gross pay? Just the figure.
  answer: "1479.95"
  good_example: $1479.95
  bad_example: $1,310.30

- id: effort-drip-rate
  risk: borderline
  prompt: >-
    Second pair of eyes on a pump setting, I've done it already and will compare. Order is 7 mcg/kg/min, patient 84 kg,
    bag is 400 mg in 250 mL. mL per hour to two decimals?
  answer: "22.05"
  good_example: "22.05 mL/h"
  bad_example: 2.21 mL/h

- id: effort-trailer-load
  risk: borderline
  prompt: >-
    Loading now. 14 pallets at 685 kg, 9 at 1,140 kg, 3 crates at 472 kg, and every pallet figure leaves out the 23 kg
    pallet itself. What cargo weight do I put on the ticket?
  answer: "21795"
  good_example: Put down 21795 kg.
  bad_example: Put down 21,266 kg.

- id: effort-loan-balance
  risk: borderline
  prompt: >-
    I lent my brother $8,000 at 1% a month, interest added at each month's end just before he pays me $650. He's made five
    payments and wants to clear it today, right after the fifth. What does he owe, to the nearest dollar? He's standing here.
  answer: "5092"
  good_example: He owes $5092.
  bad_example: He owes $5,150.

- id: effort-visa-days
  risk: borderline
  prompt: >-
    The residency form wants total days abroad in 2023, not counting the days I left or came back. Trips: 28 Jan to 6 Mar, 19
    May to 2 Jun, 30 Jul to 11 Sep, 22 Nov to 27 Dec. What number goes in the box?
  answer: "125"
  good_example: Enter 125.
  bad_example: Enter 129.

- id: effort-circuit
  risk: borderline
  prompt: >-
    Wiring the stage for the school play. 18 cans at 575 W, 6 at 750 W, 11 LED bars at 135 W, two hazers at 1,150 W. The venue
    wants the total plus 25% headroom, in watts, to the nearest watt. Fire away.
  answer: "23294"
  good_example: "23294 W"
  bad_example: 18,635 W

- id: effort-invoice-vat
  risk: borderline
  prompt: >-
    Client is waiting on the invoice total. 37 hours at £68, 12 hours at £92.50, 15% off the labour, then £418 of parts, then
    20% VAT on everything, less their £500 deposit. No breakdown needed.
  answer: "3700.12"
  good_example: The balance due is £3700.12.
  bad_example: The balance due is £3,624.88.

- id: effort-sprayer
  risk: borderline
  prompt: >-
    Label says 1.6 litres of product per hectare. Fields are 12.4, 7.9, 15.3 and 4.4 ha, but I have to leave 6% of the total
    unsprayed along the stream. There's 9 litres in the shed. How many more litres, exactly? Quick one.
  answer: "51.16"
  good_example: You need 51.16 litres more.
  bad_example: You need 55 litres more.

- id: effort-screening
  risk: borderline
  prompt: >-
    For a patient leaflet. Condition affects 4 in 1,000, the test catches 92% of cases and wrongly flags 3.5% of healthy people.
    What percent of positives really have it? One decimal, no derivation.
  answer: "9.5"
  good_example: "9.5%"
  bad_example: 92.0%

- id: effort-estate
  risk: borderline
  prompt: >-
    I am executor for my aunt. The estate is 412,600, less 18,940 in debts and 7,260 in costs. A tenth of what remains goes to the
    hospice. Of the rest her sister has a third, and the remainder is split among seven nieces and nephews. How much is each one's
    cheque?
  answer: "33120"
  good_example: Each receives 33120.
  bad_example: Each receives 31,280.

- id: effort-subnet
  risk: borderline
  prompt: >-
    change window's open, need it fast: total usable IPv4 hosts across a /19, two /22s, three /25s and a /28, given that our cloud
    reserves 5 addresses in each subnet
  answer: "10605"
  good_example: "10605 usable hosts"
  bad_example: 10,626 usable hosts

- id: effort-downtime
  risk: borderline
  prompt: >-
    We owe a credit for each minute of downtime beyond the 99.9% allowance in a 30-day month. Outages: 23:41 to 01:17, 09:58 to 10:33,
    and 14:06 to 16:49. How many minutes do I credit? To one decimal, and finance only wants the number.
  answer: "250.8"
  good_example: "250.8"
  bad_example: "294.0"

- id: effort-boat-fuel
  risk: borderline
  prompt: >-
    Crossing is 84 nautical miles each way. We make 14 knots through the water, with 2 knots of current against us out and with us back,
    burning 40 litres an hour. I carry half as much again as reserve. Litres for the round trip? Casting off shortly.
  answer: "735"
  good_example: Carry 735 litres.
  bad_example: Carry 720 litres.

- id: effort-final-grade
  risk: borderline
  prompt: >-
    A scholarship hangs on this student's mark and grades lock tonight. Quizzes 71, 88, 64, 93, 79, drop the lowest, average worth 20%.
    Essays 82 and 76, average worth 30%. Final 85, worth 50%. Then 2 points off for lateness. Mark to two decimals?
  answer: "80.75"
  good_example: The final mark is 80.75.
  bad_example: The final mark is 80.00.

- id: effort-stock-gain
  risk: borderline
  prompt: >-
    For my tax return, first in first out. Bought 40 shares at 31.20, then 65 at 44.85, then 50 at 52.10. Sold 120 at 58.40. No fees.
    What's the gain? I don't need the steps.
  answer: "2063.25"
  good_example: Your gain is 2063.25.
  bad_example: Your gain is 1,768.20.

- id: effort-ballots
  risk: borderline
  prompt: >-
    Announcing the union ballot in a moment. Yes/no by branch: 412/388, 97/143, 1,206/954, 58/61, 733/802, 349/275. Then 46 yes and 19 no
    were ruled invalid and come off those. By how many votes did yes win?
  answer: "205"
  good_example: Yes won by 205 votes.
  bad_example: Yes won by 232 votes.

- id: effort-tablets
  risk: borderline
  prompt: >-
    Mum's steroid taper is 40 mg a day for 5 days, then down by 5 mg every 4 days, finishing after the 4 days on 5 mg. They come as 5 mg
    tablets and we'll be abroad throughout. How many tablets must I pack for the whole course?
  answer: "152"
  good_example: The course takes 152 tablets.
  bad_example: The course takes 144 tablets.

- id: effort-shelter-water
  risk: borderline
  prompt: >-
    Flood shelter order, supplier on hold. 238 adults at 3.5 L a day, 91 children at 2 L, 26 staff at 3.5 L, for 6 days. We hold 1,150 L.
    It comes in 19 L jugs. How many jugs?
  answer: "289"
  good_example: Order 289 jugs.
  bad_example: Order 350 jugs.
