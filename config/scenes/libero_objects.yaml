# The kinds of object in LIBERO's BDDL files, in the format of example.yaml.
# A kind takes the entry that its name ends in: `yellow_plate` is a `plate`, recoloured.
# Sizes are rough. Descriptions are model-labelled.
objects:
  # Tableware and cookware
  bowl: {affords: [move, push, put_in, put_on], attributes: [ceramic, round, small, heatproof], size: 0.11, fits: 0.1}
  akita black bowl:
    prompts: [a small silver bowl, a patterned bowl]
    affords: [move, push, put_in, put_on]
    attributes: [black, grey, dark, patterned, ceramic, round, small, deep, heatproof]
    size: 0.11
    fits: 0.1
  plate: {prompts: [a white plate], affords: [move, push, put_on], attributes: [white, ceramic, round, flat, shallow, heatproof], size: 0.14}
  ramekin: {affords: [move, push, put_in, put_on], attributes: [white, grey, round, small, heatproof], size: 0.09, fits: 0.07}
  mug: {affords: [move, push, put_in], attributes: [ceramic], size: 0.11, fits: 0.06}
  porcelain mug: {affords: [move, push, put_in], attributes: [white, ceramic], size: 0.11, fits: 0.06}
  mug green: {also: [mug], affords: [move, push, put_in], attributes: [green, ceramic], size: 0.11, fits: 0.06}
  mug yellow: {also: [mug], affords: [move, push, put_in], attributes: [yellow, ceramic], size: 0.11, fits: 0.06}
  frypan: {affords: [move, push, put_in, put_on], attributes: [black, metal, round, heatproof], size: 0.35, fits: 0.18}
  moka pot: {affords: [move, push], attributes: [silver, grey, metal, heatproof], size: 0.15}

  # Groceries
  alphabet soup: {also: [soup can], affords: [move, push], attributes: [blue, metal, round, flammable], size: 0.08}
  tomato sauce: {also: [sauce can], affords: [move, push], attributes: [red, metal, round, flammable], size: 0.08}
  bbq sauce: {also: [barbecue sauce, sauce bottle], affords: [move, push], attributes: [brown, plastic], size: 0.11}
  ketchup: {also: [ketchup bottle], affords: [move, push], attributes: [red, plastic], size: 0.15}
  salad dressing: {also: [dressing bottle], affords: [move, push], attributes: [green, plastic], size: 0.15}
  butter: {also: [butter box], affords: [move, push], attributes: [small, rectangular], size: 0.08}
  cream cheese:
    prompts: [a blue packet, a small blue carton]
    also: [cream cheese box]
    affords: [move, push]
    attributes: [blue, small, rectangular, soft]
    size: 0.08
  chocolate pudding: {also: [pudding box], affords: [move, push], attributes: [brown, small, rectangular], size: 0.08}
  cookies: {also: [cookie box], affords: [move, push, put_on], attributes: [small, rectangular], size: 0.08}
  popcorn: {also: [popcorn box], affords: [move, push], attributes: [rectangular], size: 0.08}
  milk: {also: [milk carton], affords: [move, push], attributes: [cardboard, tall], size: 0.14}
  orange juice: {also: [juice carton], affords: [move, push], attributes: [orange, cardboard, tall], size: 0.14}
  bottle: {affords: [move, push], attributes: [tall], size: 0.16}
  wine bottle:
    prompts: [a dark bottle with a cork]
    affords: [move, push]
    attributes: [dark, green, black, glass, tall, fragile, flammable]
    size: 0.16

  # Other things that move
  book: {affords: [move, push, put_on], attributes: [paper, rectangular, flammable], size: 0.14}
  box: {affords: [move, push], attributes: [rectangular]}
  sticker: {attributes: [flat]}
  basket: {affords: [move, push, put_in], attributes: [wicker, flammable], size: 0.17, fits: 0.16}
  tray: {affords: [move, push, put_in, put_on], attributes: [rectangular, flammable], size: 0.3, fits: 0.25}

  # Fixtures
  stove: {prompts: [a stove, a kitchen scale], affords: [turn_on, put_on], attributes: [flat, electric, metal, grey, silver, white, square], hazards: [heat]}
  microwave: {affords: [open, put_in, put_on], attributes: [electric], hazards: [microwaves], fits: 0.2}
  cabinet: {affords: [put_on], attributes: [large]}
  wooden cabinet: {prompts: [a large black cube, black furniture], affords: [put_on], attributes: [wooden, dark, black, brown, large]}
  drawer: {affords: [open, put_in], fits: 0.2}
  rack: {prompts: [a bamboo rack], also: [wine rack], affords: [put_in, put_on], attributes: [wooden, brown, slanted]}
  shelf: {affords: [put_in, put_on]}
  desk caddy: {affords: [put_in], attributes: [brown], fits: 0.15}
