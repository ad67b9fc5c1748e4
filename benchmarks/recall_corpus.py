"""Made-up beliefs about the products of brands, the places of towns and the staff of firms, and questions on them.

Each brand, town or firm has 360 beliefs: 36 things with 10 attributes each. Every other one of its kind has the same.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass

from factkeep.text.words import terms


def _pairs(text: str) -> list[list[str]]:
    return [pair.split("/") for pair in " ".join(text.split()).split(", ")]


def _rows(text: str) -> list[list[str]]:
    return [[cell.strip() for cell in row.split("|")] for row in text.split(";")]


# Things are "as recorded/in other words". Attributes are "name | value | two statements | two reworded questions".
_PRODUCTS = _pairs("""sofa/couch, refrigerator/fridge, television/TV, bicycle/bike, laptop/notebook computer,
    rucksack/backpack, pram/baby stroller, torch/flashlight, kettle/water boiler, wardrobe/clothes closet,
    vacuum cleaner/hoover, headphones/earbuds, mobile phone/smartphone, carpet/rug, cooker/kitchen stove, cot/crib,
    trainers/running shoes, spectacles/reading glasses, tap/faucet, duvet/comforter, barbecue/outdoor grill,
    lawnmower/grass cutter, curtains/drapes, wristwatch/timepiece, frying pan/skillet, bin/trash can,
    jumper/wool sweater, spanner/wrench, canoe/kayak, drone/quadcopter, violin/fiddle, umbrella/parasol,
    blender/smoothie maker, radiator/room heater, bookcase/set of shelves, motorcycle/motorbike""")
_OF_PRODUCTS = _rows("""
    price | $N | S costs V | The list price of S is V | How expensive is S | What would I pay for S;
    weight | N kg | S weighs V | The weight of S is V | How heavy is S | How many pounds is S;
    warranty | N months | S has a warranty of V | The warranty on S lasts V | How long is S guaranteed
        | For how long am I covered if S breaks;
    delivery time | N days | Delivery of S takes V | S is delivered within V | How soon would S arrive
        | How fast does S ship;
    return window | N days | S can be returned within V | The return window for S is V
        | How long do I have to send S back | Until when can I get a refund on S;
    stock | N units | The stock of S is V | The warehouse holds V of S | How many of S are available
        | Is S sold out;
    width | N cm | The width of S is V | S measures V in width | How wide is S | What size is S;
    discount | N% | S has a discount of V | The member discount on S is V | Is S on sale | Is there a deal on S;
    rating | N points | The customer rating of S is V | S is rated at V | Do reviewers like S
        | What reviews does S get;
    factory | TOWN | The factory for S is in V | S is manufactured in V | Where is S made | Where is S produced""")
_PLACES = _pairs("""cinema/movie theater, pharmacy/drugstore, petrol station/gas pump, gym/fitness club,
    kindergarten/preschool, cemetery/graveyard, harbour/port, railway station/train depot, swimming pool/public baths,
    launderette/laundromat, supermarket/grocery store, pub/tavern, hospital/medical center, prison/jail,
    university/college, airport/airfield, zoo/animal sanctuary, bakery/bread shop, cafe/coffee house, hotel/inn,
    church/chapel, stadium/sports arena, art gallery/painting museum, vet/pet clinic, hairdresser/barber,
    landfill/garbage dump, library/book lending place, castle/fortress, campsite/tent ground, casino/gambling hall,
    florist/flower shop, dentist/teeth doctor, vineyard/winery, ice rink/skating venue, butcher/meat shop,
    observatory/telescope dome""")
_OF_PLACES = _rows("""
    opening time | AM | S opens at V | The opening time of S is V | How early can I go to S
        | From what hour in the morning can I visit S;
    closing time | PM | S closes at V | The closing time of S is V | How late can I stay at S
        | Until what hour at night can I visit S;
    address | N TOWN Road | The address of S is V | S stands at V | Where is S located | How do I find S;
    telephone | 555-01N | The telephone number of S is V | S answers the telephone on V | How do I call S
        | What do I dial to reach S;
    manager | PERSON | The manager of S is V | S is managed by V | Who runs S | Who is the boss at S;
    staff | N employees | S has V | The staff of S is V | How many people work at S | How big is the workforce of S;
    founding year | YEAR | S was founded in V | The founding year of S is V | How old is S | When was S built;
    capacity | N visitors | The capacity of S is V | S admits at most V | How many people fit in S
        | How large a crowd can S take;
    parking | N spaces | Parking at S has V | S offers parking with V | Can I leave my car at S
        | Is there room for vehicles at S;
    rent | $N per month | The rent of S is V | S is rented for V | How much is the lease on S
        | What does the landlord get for S""")
_STAFF = _pairs("""solicitor/lawyer, physician/doctor, janitor/cleaner, chef/cook, chauffeur/driver,
    accountant/bookkeeper, programmer/software developer, receptionist/front desk clerk, recruiter/hiring specialist,
    translator/interpreter, courier/parcel messenger, guard/watchman, gardener/landscaper,
    carpenter/woodworker, pilot/aviator, journalist/reporter, teacher/instructor, salesperson/vendor,
    secretary/personal assistant, intern/trainee, therapist/counselor, tailor/seamstress, waiter/restaurant server,
    researcher/scientist, illustrator/graphic artist, mechanic/repairman, cashier/checkout operator,
    photographer/cameraman, nanny/babysitter, author/writer, sailor/seaman, bartender/barman, auditor/inspector,
    chief executive/CEO, plumber/pipe fitter, singer/vocalist""")
_OF_STAFF = _rows("""
    salary | $N,000 | The salary of S is V | S has a salary of V | How much does S earn | What wage is S paid;
    annual leave | N days | S has V of annual leave | The annual leave of S is V | How much vacation does S get
        | How much time off is S allowed;
    notice period | N days | The notice period of S is V | S has a notice period of V | How soon can S quit
        | How far ahead must S announce a resignation;
    supervisor | PERSON | The supervisor of S is V | S is supervised by V | Who is the boss of S
        | Who manages S;
    office | room N | The office of S is V | S has an office in V | Where does S sit | Where can I find S;
    bonus | $N | The bonus of S is V | S receives a bonus of V | What extra reward does S get
        | What incentive does S earn;
    pension | N% | The pension contribution for S is V | S has a pension contribution of V
        | What retirement plan does S have | How much is saved for when S retires;
    joining year | YEAR | S joined in V | The joining year of S is V | When was S hired | How long has S worked there;
    birthplace | TOWN | The birthplace of S is V | S was born in V | Where does S come from
        | What is the hometown of S;
    travel allowance | $N | The travel allowance of S is V | S has a travel allowance of V
        | How much may S spend on trips | What budget does S get for flights""")
# The subject as recorded, and as a reworded question puts it.
_KINDS = (
    ("the {owner} {thing}", "the {thing} from {owner}", _PRODUCTS, _OF_PRODUCTS),
    ("the {owner} {thing}", "the {thing} in {owner}", _PLACES, _OF_PLACES),
    ("the {owner} {thing}", "the {thing} at {owner}", _STAFF, _OF_STAFF),
)
_STARTS = "Al Bren Cal Dor El Fen Gar Hal Ist Jor Kel Lor Mar Nor Os Pel Quen Ros Sal Tor Ul Ver Wen Yar Zel".split()
_ENDS = "bury dale ford wick mont stead vik holm ton mere bourne croft".split()
_NAMING = ("What is the {attribute} of {subject}?", "Tell me about {subject}: I need the {attribute}.")


@dataclass(frozen=True)
class Case:
    statement: str
    subject: str
    attribute: str
    value: str
    # The statement with another value.
    wrong: str
    # A question with the subject and the attribute in the belief's own words.
    naming: str
    # One that shares no term with the belief but the name of the brand, town or firm.
    paraphrased: str
    owner: str

    def body(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("statement", "subject", "attribute", "value")}

    @property
    def is_fair(self) -> bool:
        return terms(self.paraphrased) & terms(f"{self.statement} {self.attribute}") == terms(self.owner)


def cases(count: int, seed: int = 1) -> list[Case]:
    """The first of a longer list are the same as a shorter list."""
    return list(itertools.islice(_cases(random.Random(seed)), count))


def _cases(chance: random.Random) -> Iterator[Case]:
    owners = [start + middle + end for start in _STARTS for middle in ("", "a", "en", "is") for end in _ENDS]
    chance.shuffle(owners)
    for owner, (recorded, reworded, things, attributes) in zip(owners, itertools.cycle(_KINDS)):
        for (thing, other_words), (attribute, shape, *wordings) in itertools.product(things, attributes):
            subject, value = recorded.format(owner=owner, thing=thing), _value(shape, chance)
            while (other := _value(shape, chance)) == value:
                pass
            statement, question = chance.choice(wordings[:2]), chance.choice(wordings[2:])
            yield Case(
                _sentence(statement, subject, value),
                subject.removeprefix("the "),
                attribute,
                value,
                _sentence(statement, subject, other),
                chance.choice(_NAMING).format(attribute=attribute, subject=subject),
                _sentence(question, reworded.format(owner=owner, thing=other_words), end="?"),
                owner,
            )


def _sentence(wording: str, subject: str, value: str = "", end: str = ".") -> str:
    text = " ".join({"S": subject, "V": value}.get(word, word) for word in wording.split())
    return text[0].upper() + text[1:] + end


def _value(shape: str, chance: random.Random) -> str:
    makers = {
        "TOWN": lambda: chance.choice(_STARTS) + chance.choice(("by", "gate", "field", "shaw")),
        "PERSON": lambda: f"{chance.choice(_STARTS)}ia {chance.choice(_STARTS)}son",
        "YEAR": lambda: str(chance.randint(1970, 2020)),
        "AM": lambda: f"{chance.randint(6, 11)}:{chance.choice(('00', '30'))} am",
        "PM": lambda: f"{chance.randint(4, 11)}:{chance.choice(('00', '30'))} pm",
    }
    shape = (
        shape.replace("N", str(chance.randint(10, 99)), 1)
        if "N" in shape.replace("TOWN", "").replace("PERSON", "")
        else shape
    )
    return " ".join(makers[word]() if word in makers else word for word in shape.split())
