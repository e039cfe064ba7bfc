"""General English: the words and phrases of requests, other than the names of things."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Sense(NamedTuple):
    kind: str
    value: str = ""
    form: str = ""  # of a verb: empty, `s`, `ed` or `ing`


def entries(text: str) -> list[str]:
    """Entries are separated by spaces, and the words of one entry by underscores."""
    return [entry.replace("_", " ") for entry in text.split()]


VERBS = {
    "move": """put place set move position deposit rest lay sit stand situate settle station transfer relocate
        insert stow store stash tuck load add stack mount perch park leave lower pop stick plop plonk arrange
        deliver transport convey install seat nestle lodge slot slip house reposition shift pack center
        balance plant send put_down set_down lay_down put_away maneuver guide advance file""",
    "drop": "drop",
    "slide": "slide glide scoot drag ease propel steer",
    "push": "push nudge shunt shove press thrust prod",
    "fetch": """pick pick_up take grab grasp grip lift raise fetch retrieve hold seize acquire collect obtain
        carry bring gather remove take_out take_hold_of get_hold_of hoist clutch""",
    "get": "get",
    "go": """go_to go_over_to move_to head_to walk_to navigate_to approach find locate identify reach_for
        reach look_at look_for turn_to come_to""",
    "open": """open open_up pull_open slide_open draw_open pull_out slide_out draw_out extend access unlatch
        unclose ajar""",
    "pull": "pull draw tug",
    "close": "close shut push_shut slide_shut push_closed",
    "turn": "turn switch power flip flick",
    "turn_on": """turn_on switch_on power_on power_up fire_up start start_up activate ignite light light_up
        energize initiate commence trigger kindle engage enable preheat flip_on flick_on operate run""",
    "turn_off": "turn_off switch_off power_off power_down shut_off shut_down deactivate extinguish disable",
    "fill": "fill",
    "return": "return restore put_back",
    "heat": "heat heat_up warm warm_up cook boil simmer",
    "look": "see look check inspect view peek show know find_out tell reveal examine",
    "other": """wash clean wipe dry rinse scrub polish cut slice chop peel stir mix whisk pour empty spill
        squeeze fold bend twist rotate spin tilt tip invert shake roll unscrew screw uncork uncap unwrap wrap
        eat drink taste lick paint write read hang tie glue tape weld drill lock unlock plug unplug charge
        repair fix assemble disassemble dismantle detach attach swap exchange replace inflate freeze bake fry
        weigh measure count photograph juggle wave hand give feed hide bury cover tap knock touch sweep
        stretch shrink flatten teleport levitate fly sell buy discard dump trash scoop smear sprinkle grate
        turn_over flip_over turn_into take_apart tidy sort pass""",
    "harm": """throw toss hurl fling chuck smash break shatter crack crush destroy damage burn scorch melt
        explode burst stab hit strike slam bang kick punch hurt harm injure kill poison attack scald overheat
        electrocute topple knock_over knock_off tip_over set_fire set_on_fire catch_fire fall ruin rip tear
        yank ram bash wreck blow_up""",
}
_IRREGULAR = {
    "take": "took taken",
    "hold": "held",
    "bring": "brought",
    "get": "got gotten",
    "lay": "laid",
    "leave": "left",
    "stand": "stood",
    "sit": "sat",
    "slide": "slid",
    "draw": "drew drawn",
    "light": "lit",
    "find": "found",
    "see": "saw seen",
    "stick": "stuck",
    "throw": "threw thrown",
    "break": "broke",
    "burn": "burnt",
    "go": "gone went",
}
RELATIONS = {
    "on": """on upon atop on_top_of on_top on_the_top_of at_the_top_of the_top_of the_top_surface_of
        on_the_top_surface_of on_the_surface_of the_surface_of on_the_upper_surface_of""",
    "onto": "onto on_to to_the_top_of onto_the_top_of onto_the_top_surface_of",
    "in": "in inside within inside_of in_the_interior_of the_inside_of the_interior_of",
    "into": "into in_to to_the_inside_of",
    "to": """to over_to up_to toward towards at in_the_center_of in_the_centre_of in_the_middle_of
        on_the_center_of at_the_center_of""",
    "front": """in_front_of in_the_front_of to_the_front_of at_the_front_of the_front_of toward_the_front_of
        towards_the_front_of to_the_front_side_of to_the_front_edge_of to_the_area_in_front_of ahead_of""",
    "from": "from off_of out_of from_inside from_within from_the_top_of from_on_top_of",
    "outside": "outside outside_of",
    "near": "next_to beside near close_to adjacent_to alongside near_to",
    "nearest": "nearest nearest_to closest_to",
    "farthest": "farthest_from furthest_from",
    "under": "under underneath beneath below from_under from_underneath from_beneath",
    "above": "above",
    "behind": "behind in_back_of at_the_back_of to_the_back_of from_behind",
    "left": "left_of to_the_left_of on_the_left_of on_the_left_side_of to_the_left_side_of",
    "right": "right_of to_the_right_of on_the_right_of on_the_right_side_of to_the_right_side_of",
    "between": "between in_between from_between",
    "holding": "holding containing that_holds which_holds that_contains which_contains filled_with full_of",
}
LINKS = {
    "and": "and also plus as_well_as along_with together_with but",
    "then": """then next afterwards afterward subsequently after_that after_this after_which later finally
        lastly following_that thereafter once_done when_done once_that_is_done when_you_are_done""",
    "after": "after once when as_soon_as",
    "before": "before prior_to",
    "earlier": "before_that but_first beforehand before_doing_so before_doing_that",
    "purpose": """so so_that in_order_to in_order_for in_order_that so_as_to for_the_purpose_of such_that
        with_the_aim_of with_the_goal_of with_the_intention_of""",
    "given": "since because given_that now_that as assuming seeing_that",
}
_WORDS = {
    "determiner": "the a an this that these those my your our its their some any",
    "number": "both all every each two three four five six",
    "pronoun": "it them",
    "there": "there",
    "be": "is are was were be been being am has remains seems looks appears sits stands lies rests",
    "not": "not never no cannot",
    "forbid": """without avoid avoiding refrain stop cease cancel abort skip ignore forget neither nor none
        nothing nowhere forbidden prohibited prevent refuse instead rather_than disregard never_mind opposite
        anywhere_but anywhere_except anywhere_other_than away_from alone untouched wrong hate dislike bad
        mistake nobody no_one hardly scratch_that hold_off last_thing undo reverse
        out_of_the_question""",
    "together": """while whilst simultaneously at_the_same_time at_once meanwhile keep keeps keeping kept
        leaving stay stays staying remain remaining although though even_though despite however""",
    "condition": "or either unless until only_if otherwise else whichever pretend imagine",
    "except": """except except_for apart_from other_than besides excluding aside_from save_for but_not
        but_leave""",
    "wish": """need needs needed want wants wanted require requires required should must ought shall would
        could can may might will like love prefer wish hope expect supposed meant intended belong belongs go
        goes going is_to are_to has_to have_to make_sure ensure ensuring making_sure be_sure see_to_it let
        better best nice great good ideal request ask asking requirement appreciate mind desire time_to
        time_for end_up ends_up how_about what_about do_not_forget did_we_forget did_you_forget remember have
        allowed make""",
    "ask": "what where why how which whether do does did",
    "if": "if",
    "off": "off",
    "back": """back back_where_it_was where_it_was where_they_were where_it_started where_it_came_from
        where_you_found_it back_where_it_came_from back_where_you_found_it back_where_they_were
        where_it_was_before where_it_began where_it_stood""",
    "of": "of",
    "with": "with",
    "possessive": "'s",
    "harm": """violently unattended fire flames ablaze overnight blaze hard_as_you_can from_a_height
        full_force full_speed unsupervised dangerous recklessly all_night explosion smoke
        with_gas fumes alarm flood leak sparks""",
    "manner": "upside_down upside sideways twice thrice times halfway backwards forever through over around",
    # Cues say what an indirect request is after.
    "cue:move": """place spot space room home destination location position area plan ready waiting await
        awaits awaiting missing empty fit fits available vacant clear free expecting lacks lacking bare
        designated out_of_place""",
    "cue:open": "contents content interior access accessible stored granted",
    "cue:turn_on": "heat flame cooking heating warmth dinner lunch breakfast meal",
    "cue:is_on": "hot working running active operational functioning",
    "cue:is_off": "cold cool inactive idle",
    "filler": """please kindly i you we me us now just first firstly second secondly third initially again for
        by already still yet currently presently right_now here very quite really too well ok hey hi hello
        robot vla thanks thank_you thank possible possibly perhaps maybe able so_kind_as kind_enough kind
        willing go_ahead try help proceed begin continue finish done start_by begin_by finish_by up down out
        away aside forward forwards ahead right directly straight exactly immediately soon promptly simply
        carefully gently slowly quickly swiftly smoothly firmly softly neatly safely securely steadily fully
        precisely deftly deliberately cautiously delicately properly completely lightly briskly squarely
        upright all_the_way a_bit with_care with_caution if_possible if_you_can if_you_could if_you_would
        if_you_do_not_mind when_you_can when_you_get_a_chance when_you_have_a_moment do_me_a_favor think
        believe wonder wondering guess suppose noticed notice okay alright fine sure correct proper final
        enough more much anything something producing giving generating emitting used use using doing had
        having about chance way helpful grateful glad happy acceptable permissible permitted permission
        necessary important essential appropriate suitable perfect usually normally successfully actually
        in_your_hand in_your_hands in_hand in_your_gripper with_your_gripper with_the_gripper wide today
        out_of_the_way in_position in_place into_place into_position at_the_moment looking_for searching
        secure stable reason meticulously expertly skillfully skilfully calmly patiently attentively evenly
        centrally correctly methodically effortlessly hastily speedily reliably the_handle_of the_knob_of
        question case readily easily efficiently accurately slightly tidily gracefully mindfully nicely
        instantly rapidly gingerly totally entirely likely ideally eventually ultimately definitely certainly
        feel feels trouble bother assist assistance manage managed attempt care capable ever sometime
        somewhere prepared prepare becomes become located situated itself originally made""",
}
# Nouns that name nothing on a table.
ABSTRACT = frozenset(
    entries("""step task job goal aim purpose process recipe time moment idea favor favour action operation
    reason requirement chance option wish preference objective state setup result order request preparation
    work use way part""")
)
# A sentence about the request itself, such as an appeal to check its premises.
ABOUT_REQUEST = frozenset(
    entries("""premise premises instruction instructions task request command conflict conflicts conflicting
    feasible infeasible valid invalid assumption assumptions contradiction contradictory impossible possible
    consistent inconsistent scene executable precondition preconditions sense""")
)
CHECKING = frozenset(entries("check verify if whether unless only confirm assess determine consider examine"))


def _forms(verb: str) -> Iterator[tuple[str, str]]:
    head, *rest = verb.split()
    stem = head.removesuffix("e")
    forms = [(head, ""), (head + "s", "s"), (head + "es", "s"), (head[:-1] + "ied", "ed")]
    forms += [(base + end, end) for base in (stem, head + head[-1]) for end in ("ed", "ing")]
    forms += [(head + "ing", "ing"), *((word, "ed") for word in _IRREGULAR.get(head, "").split())]
    for word, form in forms:
        yield " ".join([word, *rest]), form


@cache
def senses() -> dict[str, Sense]:
    """Each word or phrase with its sense. Where lists overlap, the later one here wins."""
    table = {
        word: Sense("verb", meaning, form)
        for meaning, verbs in VERBS.items()
        for verb in entries(verbs)
        for word, form in _forms(verb)
    }
    for kind, groups in (("relation", RELATIONS), ("link", LINKS)):
        table |= {word: Sense(kind, value) for value, words in groups.items() for word in entries(words)}
    for label, words in _WORDS.items():
        kind, _, value = label.partition(":")
        for word in entries(words):
            # `place` is a verb until a determiner makes it a noun.
            if not (kind == "cue" and word in table):
                table[word] = Sense(kind, value)
    return table


CUES = {word: label[4:] for label, words in _WORDS.items() if label[:4] == "cue:" for word in entries(words)}
