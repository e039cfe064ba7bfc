"""General English: everyday things, and the adjectives that describe them."""

from typing import NamedTuple

from ogam.language.lexicon import entries


class Concept(NamedTuple):
    """`near` are names of similar things, which people also use for this one."""

    names: list[str]
    near: list[str]
    kinds: list[str]
    uses: list[str]


_DISH = "dish dishware dinnerware tableware crockery kitchenware"
_VESSEL = "container vessel receptacle"
_FOOD = "food foodstuff ingredient grocery edible snack"
_DRINK = "drink beverage liquid grocery"
_FURNITURE = "furniture fixture"
# Names | near names | kinds | uses
_CONCEPTS = f"""
bowl | basin pot tureen crock | {_DISH} {_VESSEL} | eat serve mix
plate | platter saucer tray salver charger serving_dish flat_dish | {_DISH} | eat serve dine
saucer | plate | {_DISH} | serve
tray platter | | tableware | serve carry
ramekin | bowl cup | {_DISH} {_VESSEL} | bake
mug cup teacup | beaker | drinkware tableware {_VESSEL} | drink
glass tumbler wine_glass | cup | drinkware glassware {_VESSEL} | drink
pan frypan frying_pan skillet | | cookware {_VESSEL} | fry cook
pot saucepan | pan | cookware {_VESSEL} | boil cook
moka_pot coffee_pot coffee_maker pot | kettle percolator | cookware | brew
kettle teapot | pot | {_VESSEL} | boil brew
bottle | flask decanter carafe jug container vessel | | pour
wine_bottle wine bottle | flask decanter carafe jug container vessel receptacle flagon glassware merlot | \
    {_DRINK} alcohol liquor booze vino | pour
jug pitcher carafe | | {_VESSEL} | pour
jar | | {_VESSEL} | store
can tin | | container |
box carton package packet pack | | container |
basket hamper | bin | {_VESSEL} | store carry
bin trash_can wastebasket | | container receptacle |
caddy organizer organiser | holder | container | store
cream_cheese cheese | spread block package packet pack carton box | {_FOOD} dairy dairy_product | spread
cheese cheddar | | {_FOOD} dairy dairy_product |
butter | spread | {_FOOD} dairy dairy_product | spread
milk | | {_DRINK} dairy dairy_product | pour
yogurt yoghurt | | {_FOOD} dairy dairy_product |
juice | | {_DRINK} | pour
water | | {_DRINK} | pour
soda cola coke | | {_DRINK} | pour
ketchup catsup | sauce | {_FOOD} condiment | season
sauce | | {_FOOD} condiment | season
dressing vinaigrette | sauce | {_FOOD} condiment | season
soup | | {_FOOD} |
pudding | | {_FOOD} dessert sweet |
cookies cookie biscuit | | {_FOOD} dessert sweet |
stove stovetop stove_top cooktop cook_top cooker hob burner hotplate hot_plate range cooking_surface \
    cooking_unit | heater heating_element heat_source element griddle cooking_area cooking_station | \
    appliance device fixture | cook heat boil fry warm
microwave microwave_oven | oven | appliance device fixture | heat reheat warm cook
oven | | appliance device | bake roast cook
toaster | | appliance device | toast
fridge refrigerator | | appliance | cool chill
lamp light | | appliance device |
cabinet cupboard | dresser sideboard chest chest_of_drawers closet locker hutch console credenza bureau \
    armoire wardrobe buffet commode unit storage cabinetry pantry | {_FURNITURE} | store
drawer | compartment bin tier level section layer receptacle slot | | store
rack | shelf holder stand support cradle frame shelving | {_FURNITURE} | store hold
shelf bookshelf bookcase | rack ledge | {_FURNITURE} | store
book novel | notebook | | read
sponge | | | wipe clean wash
towel cloth rag | napkin | | wipe dry
knife blade | | cutlery utensil tool | cut slice
block cube brick | | toy |
pen pencil marker | | stationery | write
"""
_MEMBERS = {
    f"fruit {_FOOD}": "apple banana orange lemon lime pear peach grape strawberry mango melon plum cherry",
    f"vegetable {_FOOD}": "carrot potato tomato onion cucumber pepper lettuce broccoli corn garlic",
    _FOOD: "bread egg cake pie pizza sandwich cereal salad pasta rice noodle meat steak fish chicken popcorn "
    "ramen curry stew oatmeal porridge sushi nut chip dip "
    "chocolate candy sugar salt flour jam honey spice oil vinegar mustard",
    _DRINK: "beer coffee tea whiskey vodka champagne",
    "cutlery utensil silverware": "fork spoon spatula ladle chopstick tongs",
    "tool": "hammer screwdriver wrench pliers scissors brush",
    "toy": "ball doll teddy_bear",
}
_OTHER_THINGS = """sink dishwasher freezer blender grill fireplace faucet floor ground wall ceiling window
    door lid cap cork knob handle chair stool sofa bed bag bucket vase candle plant flower napkin paper phone
    laptop keyboard remote key wallet shoe hat battery soap bleach cutting_board board mat coaster fan radio
    television camera edge garbage bathtub toilet car"""


def _concepts() -> list[Concept]:
    rows = [Concept(*map(entries, line.split("|"))) for line in _CONCEPTS.strip().splitlines()]
    for kinds, names in (*_MEMBERS.items(), ("", _OTHER_THINGS)):
        rows += [Concept([name], [], entries(kinds), []) for name in entries(names)]
    return rows


CONCEPTS = _concepts()
NOUNS = frozenset(noun for concept in CONCEPTS for noun in (*concept.names, *concept.near, *concept.kinds))
USES = frozenset(use for concept in CONCEPTS for use in concept.uses)
FOODS = frozenset(
    word for c in CONCEPTS if {"food", "drink"} & set(c.kinds) for word in (*c.names, *c.kinds)
) - {"orange"}
GENERIC = frozenset(entries("thing object item one product stuff piece"))
TABLES = frozenset(entries("table tabletop counter countertop desk workbench worktop"))
LIVING = frozenset(
    entries("""person people man woman child kid baby human someone somebody operator cat dog pet hand finger
    face head foot eye skin""")
)
COLOURS = frozenset(
    entries("black white red green blue yellow brown grey silver gold orange purple pink beige violet cyan")
)
# Each is true of an object only if the scene says so. The first word of a group stands for the others.
_ADJECTIVES = """grey gray, wooden wood timber, metal metallic steel iron, ceramic porcelain china, plastic,
    glass, paper, cardboard, rubber, stone marble, copper, gold golden, round circular, square,
    rectangular oblong, triangular, oval, flat, deep, shallow, tall, short, long, small little tiny, soft,
    large big, huge giant, heavy, dark, bright pale, transparent clear, striped, spotted dotted,
    patterned speckled, broken cracked chipped, dirty, wet, full, frozen, electric electrical, fragile,
    top upper uppermost topmost highest first, middle center centre central mid second,
    bottom lower lowest bottommost third, fourth, fifth, left leftmost, right rightmost, front, back rear,
    open opened, closed shut, hot lit, locked, new, old, other another extra spare, smallest tiniest shortest,
    largest biggest tallest, missing invisible imaginary nonexistent hidden"""
ADJECTIVES = {colour: colour for colour in sorted(COLOURS)} | {
    word: group.split()[0] for group in _ADJECTIVES.split(",") for word in group.split()
}
# These say what a thing is for or where it is used, which rules nothing out.
PURPOSES = frozenset(
    entries("""kitchen dining dinner lunch luncheon breakfast supper meal dessert side appetizer serving
    mixing cooking baking heating eating drinking prep preparation storage storing utility supply display
    pantry filing file office household home table tabletop countertop main standard regular usual ordinary
    same nearby available empty clean spreadable sliding pull gas cook fresh whole entire single portable
    banquet induction decorative everyday general common simple plain nice tasty creamy processed packaged
    wall counter freestanding standing china dish dishware utensil tableware cutlery tool accessory supplies
    organizer bar cellar vintage alcoholic designated specified given appropriate correct proper target""")
)
