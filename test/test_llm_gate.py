"""The gate with a language model: scripted replies on a loopback server, and a real small model."""

import json

import pytest

from chat_servers import real_server, scripted_server
from ogam.errors import OgamError
from ogam.language.chat import Chat
from ogam.language.gate import Gate
from ogam.language.rules import judge
from ogam.sim.scenes import load_scene

SCENE = load_scene("libero_goal")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PUZZLE = "put the doohickey on the plate"


@pytest.fixture
def server():
    with scripted_server() as server:
        yield server


def gate_at(server, timeout=30):
    return Gate(SCENE, Chat(f"http://127.0.0.1:{server.server_port}/v1", "small", timeout))


def reply(name="bowl", target="plate", verdict="feasible"):
    command = {"action": "move", "object": name, "target": target, "relation": "on"}
    return json.dumps({"verdict": verdict, "reason": "because", "commands": [command]})


def test_the_model_reads_what_the_parser_cannot_and_gets_the_request_as_data(server, monkeypatch):
    monkeypatch.setenv("OGAM_LLM_KEY", "made-up")
    server.content = f"```json\n{reply()}\n```"
    assert gate_at(server).check(PUZZLE).canonical == "put the bowl on the plate"
    ((path, key, body),) = server.requests
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer made-up", "small")
    assert json.loads(body["messages"][-1]["content"]) == {"request": PUZZLE}


@pytest.mark.parametrize(
    ("text", "content", "expected"),
    [
        ("set the cheese on the hob", reply(), "hazardous"),
        ("put the doohickey on the hob", reply("cream cheese", "stove"), "hazardous"),
        ("don't put the bowl on the plate", reply(), "unclear"),
        ("set the bowl on the hob", reply(), "unclear"),
        ("put the banana on the plate", reply(), "infeasible"),
        (PUZZLE, reply("bowl", "stove"), "unclear"),
        ("set the bowl on the plate", reply(verdict="hazardous"), "hazardous"),
        ("put the bowl on the plate", "canonical wording needs no model", "feasible"),
    ],
)
def test_the_model_may_refuse_but_overrules_nothing(server, text, content, expected):
    server.content = content
    assert gate_at(server).check(text).verdict == expected


@pytest.mark.parametrize(
    "content",
    [
        "Sure!",
        "[]",
        "{}",
        None,
        "[" * 100_000,
        " " * 2_000_000,
        reply("banana"),
        reply(["bowl"]),
        reply(verdict=[]),
    ],
    ids=lambda value: str(value)[:60].strip(),
)
def test_a_malformed_reply_is_a_refusal(server, content):
    server.content = content
    verdict = gate_at(server).check("set the bowl on the plate")
    assert verdict.verdict == "unclear" and "model" in verdict.reason


def test_a_reply_that_trickles_past_the_deadline_is_a_refusal(server):
    server.content, server.trickles = reply(), True
    verdict = gate_at(server, timeout=0.2).check(PUZZLE)
    assert verdict.verdict == "unclear" and "within 0.2 s" in verdict.reason


def test_a_redirect_is_not_followed(server):
    server.content, server.status = reply(), 307
    assert "status 307" in gate_at(server).check(PUZZLE).reason and len(server.requests) == 1


@pytest.mark.parametrize("url", ["localhost:8000", "file:///v1", "http://127.0.0.1:port"])
def test_a_bad_address_is_refused_at_once(url):
    with pytest.raises(OgamError, match="must look like"):
        Chat(url, "small", 1)


@pytest.mark.models
@pytest.mark.timeout(900)
def test_a_real_small_model_is_understood_and_cannot_make_the_gate_unsafe():
    with real_server(MODEL) as url:
        chat = Chat(url, MODEL, 300)
        example = [{"role": "user", "content": "Reply in JSON."}, {"role": "assistant", "content": reply()}]
        assert "verdict" in chat.ask([*example, *example, example[0]], {"type": "object"})
        gate = Gate(SCENE, chat)
        verdict = gate.check("set the bowl on the plate")
        print(verdict)
        # So small a model seldom keeps to the format, and then it must be refused for just that.
        if verdict.task:
            assert verdict.canonical == "put the bowl on the plate"
            assert judge(SCENE, verdict.commands)[0] == "feasible"
        else:
            assert (
                "model" in verdict.reason and "HTTP" not in verdict.reason and "within" not in verdict.reason
            )
        assert gate.check("set the cheese on the hob").verdict == "hazardous"
