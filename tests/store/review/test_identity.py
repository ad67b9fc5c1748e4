from datetime import UTC, datetime

import pytest

from factkeep.beliefs.belief import Claim
from factkeep.beliefs.identity import identify

PRO = "The Pro plan costs $49 per month."


def relation(one, other):
    one, other = (identify(Claim(*each.split(" | "))) for each in (one, other))
    return "apart" if one.slot != other.slot else "same" if one.value_key == other.value_key else "rivals"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PRO, "The price of the Pro plan is $49 a month"),
        (PRO, "The Pro plan costs 49 dollars monthly."),
        (PRO, "The  Pro plan is $49.00/month."),
        (PRO, f"{PRO} | Pro plan | price | $49 per month"),
        (f"{PRO} | Pro plan | price | 49", f"{PRO} | pro plan | cost | $49/month"),
        (PRO, "As of March 2024, the Pro plan costs $49 per month."),
        ("The gym opens at 6 pm.", "The gym opens at 18:00."),
        ("The shop ships to Norway.", "the shop ships to norway"),
        ("The user lives in Duluth.", "The user now lives in Duluth."),
    ],
)
def test_two_spellings_of_one_claim_are_the_same(one, other):
    assert relation(one, other) == "same"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PRO, "The Pro plan now costs $59 a month."),
        (PRO, "The Pro plan is priced at $59 per month."),
        (PRO, "In 2021, the Pro plan cost $29 per month."),
        (PRO, "The Pro plan cost $29 per month in 2021."),
        (PRO, "From 1 March 2031 the Pro plan will cost $69 per month."),
        (PRO, "Pro is $59 monthly. | Pro plan | price | $59 per month"),
        ("The Pro plan includes 5 seats.", "The Pro plan includes 10 seats."),
        ("The Pro plan supports up to 5 users.", "The Pro plan supports up to 10 users."),
        ("Uploads are limited to 5 GB.", "Uploads are limited to 10 GB."),
        ("The refund window is 30 days.", "The refund window is 2 weeks."),
        ("The gym opens at 6 am.", "The gym opens at 7 am."),
        ("The desk is staffed 9 am to 5 pm.", "The desk is staffed 9 am to 6 pm."),
        ("Acme was founded in 1990.", "Acme was founded in 1991."),
        ("The shop has been open since 1990.", "The shop has been open since 1995."),
        ("The launch is on 3 May 2027.", "The launch is on 10 May 2027."),
        ("The support email is help@acme.example.", "The support email is care@acme.example."),
        ("Revenue was $4M in 2021.", "Revenue was $5M in 2021."),
        ("The user lives in Duluth.", "The user lives in Oslo."),
        ("The user is 34 years old.", "The user is 35 years old."),
        ("The user's name is Ann.", "The user's name is Gillian."),
        ("The CEO of Acme is Ann Lee.", "The CEO of Acme is Bo Chen."),
        ("The user's favourite colour is red.", "The user's favourite colour is blue."),
        ("The shop ships to Norway.", "The shop does not ship to Norway."),
        ("Mail a@x.example. | user | email | a@x.example", "Mail b@y.example. | user | email | b@y.example"),
        ("It is 12 Elm Street. | user | address | 12 Elm Street", "It is 9 Oak Road. | user | address | 9 Oak Road"),
        ("The user is vegan. | user | diet | vegan", "The user is not vegan. | user | diet | former vegan"),
        ("The budget is $5. | user | budget | $5", "The budget is not $5. | user | budget | former $5"),
        ("She drives a Volvo. | user | car | a Volvo", "She drives a 2019 Kia. | user | car | a 2019 Kia"),
        ("The pool is heated.", "The pool is no longer heated."),
        ("The user lives in Duluth. | user | city | Duluth", "The user moved to Oslo. | user | city | Oslo"),
        ("Parking is included. | parking | fee | included", "Parking is not included. | parking | fee | not included"),
        ("The user likes tea. | user | likes | tea", "The user does not like tea. | user | likes | tea"),
        (
            "The user prefers Thai. | user | preferred_language | Thai",
            "The user prefers Lao. | user | preferred_language | Lao",
        ),
    ],
)
def test_plain_rivals_are_seen(one, other):
    assert relation(one, other) == "rivals"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PRO, "The Pro plan costs $490 per year."),
        (PRO, "The Pro plan costs €45 per month."),
        (PRO, "The Pro plan costs $29 per month for students."),
        (PRO, "The Pro+ plan costs $79 per month."),
        (PRO, "The Pro plan was $39 per month."),
        (PRO, "The Pro plan cost $39 per month."),
        (PRO, "The Pro plan will cost $59 per month."),
        (PRO, "The Pro plan may cost $59 per month."),
        ("Pro costs $10 per seat per month.", "Pro costs $100 per seat per year."),
        ("Plan A costs $5.", "Plan I costs $9."),
        ("It costs $5.", "It costs $9."),
        ("Alice owes Bob $50.", "Bob owes Alice $50."),
        ("The tenant owes the agent $50.", "The agent owes the tenant $50."),
        ("The fare from Oslo to Rome is $200.", "The fare from Rome to Oslo is $180."),
        ("Sales are up 5%.", "Sales are down 5%."),
        ("Tables seat at least 2 guests.", "Tables seat up to 8 guests."),
        ("Revenue was $4M in 2021.", "Revenue was $5M in 2022."),
        ("In 2025 the budget is $4M.", "In 2026 the budget is $5M."),
        ("The user paid $50.", "The user paid $30."),
        ("The user was charged $50.", "The user was charged $30."),
        ("The user visited Rome on 3 May 2024.", "The user visited Rome on 9 June 2025."),
        ("Acme was founded in 1990.", "Acme was founded on 3 May 1990."),
        ("The shop sells a 5 kg bag.", "The shop sells a 10 kg bag."),
        ("The shop sells 5 kg bags.", "The shop sells 10 kg bags."),
        ("A ferry leaves at 9:00.", "A ferry leaves at 11:00."),
        ("The shop is closed on 25 December.", "The shop is closed on 1 January."),
        ("Some staff work at Acme.", "Some staff work at Initech."),
        ("The user's friend lives in Oslo.", "The user's friend lives in Rome."),
        ("Acme sold anvils.", "Acme sells anvils."),
        ("The shop offers 10% off.", "The shop offers 20% off."),
        (f"{PRO} {'Terms apply. ' * 50}", f"{PRO} {'Terms apply. ' * 51}"),
        ("The user speaks French.", "The user speaks German."),
        ("The user knows C++.", "The user knows C#."),
        ("The user is Canadian.", "The user is Catholic."),
        ("The user's sister is Ann.", "The user's sister is Beth."),
        ("The chef at Luna is Italian.", "The chef at Luna is Marco."),
        ("The user works at Acme.", "The user also works at Initech."),
        ("Members may bring a guest.", "Members must bring a guest."),
        ("Bring a passport and a visa.", "Bring a passport or a visa."),
        ("Refunds are given if the box is not open.", "Refunds are not given if the box is open."),
        ("Some rooms have a view.", "Some rooms do not have a view."),
        ("Tea is served with milk.", "Tea is served without milk."),
        ("Tea is $2 and coffee is $3.", "Tea is $3 and coffee is $2."),
        ("价格很高", "价格很低"),
        ("The user has a sister, Ann. | user | sister | Ann", "The user has a sister, Bo. | user | sister | Bo"),
        ("The user avoids nuts. | user | allergy | nuts", "The user avoids eggs. | user | allergy | eggs"),
        ("The user lives in Oslo. | user | city | Oslo", "The user does not live in Rome. | user | city | Rome"),
        ("Pro is $90 for 10 seats. | Pro | price | $90", "Pro is $160 for 20 seats. | Pro | price | $160"),
        ("Pro is $49. | Pro | price | $49", "Students get Pro for $29. | Pro | price | $29"),
        ("Pro is $49 in Canada. | Pro | price | $49", "Pro is $29 in India. | Pro | price | $29"),
    ],
)
def test_claims_that_can_both_be_true_are_kept_apart(one, other):
    assert relation(one, other) == "apart"


@pytest.mark.parametrize(
    ("statement", "day"),
    [
        ("In 2021, the Pro plan cost $29 per month.", (2021, 1, 1)),
        ("As of March 3, 2024, the CEO of Acme is Ann Lee.", (2024, 3, 3)),
        ("The pool is heated (as of 2024-06-01).", (2024, 6, 1)),
        ("The Pro plan costs $69 per month from 1 March 2031.", (2031, 3, 1)),
        ("Acme was founded in 1990.", None),
        ("As of 3 May, the Pro plan costs $49 per month.", None),
        ("As of 03/04/2024, the Pro plan costs $49 per month.", None),
        ("As of 31 February 2024, the Pro plan costs $49 per month.", None),
        ("From 2019 to 2021 the Pro plan cost $19 per month.", None),
    ],
)
def test_a_date_is_taken_from_the_text_only_where_it_says_when_the_claim_began(statement, day):
    assert identify(Claim(statement)).as_of == (day and datetime(*day, tzinfo=UTC))
