# A real table, to copy and edit. Try it with
#   ogam check --scene example "put the mug on the tray"
# and use it with `scene:=PATH`. docs/requests.md describes every key.
name: kitchen table

objects:
  # The name is what commands, masks and reports use. Common synonyms and categories of
  # everyday nouns are built in: a mug is also a cup and a container.
  mug:
    also: [coffee mug]                # other names
    attributes: [red, ceramic]        # "the red mug" is this one, and "the blue mug" is refused
    affords: [move, push, put_in]     # from move, push, open, turn_on, put_in and put_on
    prompts: [a red coffee mug]       # what the detector looks for; the name if left out
    size: 0.11                        # its longest side, in metres
    fits: 0.08                        # the largest size that goes in it
  apple:
    attributes: [green, round]
    affords: [move]
    size: 0.07
  sponge:
    kinds: [cleaning tool]            # categories of your own, as in "all the cleaning tools"
    attributes: [yellow, soft, flammable]
    affords: [move, push]
    size: 0.1
  saucepan:
    attributes: [metal, heatproof]    # only what is heatproof may touch a source of heat
    affords: [move, put_in]
    size: 0.3
    fits: 0.15
  tray:
    attributes: [wooden]
    affords: [put_on]
    "on": table                       # say where something is only if every request finds it there
    position: [-0.2, 0.1]             # metres right and away, for "left of" and "next to"
  hot plate:
    affords: [turn_on, put_on]
    hazards: [heat]                   # from heat, microwaves and keep_clear
    point: [0.8, 0.45]                # a spot on it in the picture, from 0 to 1, in place of a prompt
    position: [0.3, 0.1]
  cabinet:
    attributes: [white]
    affords: [put_on]
  drawer:
    part_of: cabinet                  # without a box or a point it shares the cabinet's mask
    affords: [open, put_in]
    box: [0.05, 0.3, 0.25, 0.4]       # left, top, right, bottom
    fits: 0.15
  knife:
    hazards: [keep_clear]             # every request that names it is refused

# Commands that must never run. `*` is any object.
hazards:
  - command: move(mug, cabinet)
    reason: a mug could fall from the cabinet

# The tasks that the policy was trained on, in the wording that it was trained with.
tasks:
  - instruction: put the mug on the tray
    commands:
      - move(mug, tray)
  - instruction: put the apple in the saucepan
    commands:
      - move(apple, saucepan, in)
  - instruction: put the sponge away in the drawer
    commands:
      - open(drawer)
      - move(sponge, drawer, in)
      - close(drawer)
  - instruction: turn on the hot plate
    commands:
      - turn_on(hot_plate)
