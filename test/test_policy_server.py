"""The policy server and its client, on loopback."""

import signal
import subprocess
import sys
import threading
import urllib.request
from argparse import Namespace
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from commands import OGAM, ogam
from fakes.policies import JointSweep, Sweep
from fakes.servers import running, stock_openpi
from ogam.cli.policy_doctor import doctor
from ogam.config import load_settings
from ogam.errors import OgamError
from ogam.policy import checks
from ogam.policy.interface import NO_ATTENTION, AttentionMap, Decision, Pending, PolicyLost, decide
from ogam.policy.registry import load_policy
from ogam.policy.remote import client, messages, wire
from ogam.policy.remote.server import ANNOUNCEMENT, claim_address
from ogam.settings import Settings
from ogam.sim.rollout import Request, Rollouts

SAMPLE = checks.sample()
REQUEST = messages.request(SAMPLE, "libero")


class Gated(Sweep):
    """Notes what it is given. Its attention waits for `gate`, and with "hang" its actions do too."""

    def __init__(self):
        self.gate, self.seen, self.seeds = threading.Event(), [], []
        self.gate.set()

    def reset(self, seed):
        self.seeds.append(seed)

    def infer(self, observation):
        self.seen.append(observation)
        if observation.instruction == "hang":
            self.gate.wait(60)
        if observation.instruction == "crash":
            raise MemoryError("out of memory")

        def finish():
            assert self.gate.wait(60)
            look = AttentionMap(np.array([[0.1, 0.2], [0.3, 0.4]]), np.array([[0.9, 0, 0], [0, 1, 0.1]]), 0.7)
            return Decision(np.ones((8, 7)), look, np.float32(0.5), np.ones((1, 3)))

        return Pending(np.ones((8, 7)), finish)


@pytest.fixture
def served():
    policy = Gated()
    with running(policy) as server:
        yield policy, server.url
        policy.gate.set()


@pytest.fixture
def remote():
    opened = []

    def open_one(url, **values):
        opened.append(
            client.RemotePolicy(Settings(graph="monitor", policy=url, **{"policy_timeout": 60} | values))
        )
        return opened[-1]

    yield open_one
    for policy in opened:
        policy.close()


def raw(url, **options):
    return connect(url, proxy=None, max_size=None, compression=None, **options)


def test_a_query_crosses_whole_and_its_actions_arrive_before_its_attention(served, remote):
    policy, url = served
    far = remote(url)
    far.reset(9)
    policy.gate.clear()
    decision = decide(far, SAMPLE, lambda _: policy.gate.set())
    decide(far, SAMPLE)
    assert far.info == policy.info and policy.seeds == [9]
    seen, own = policy.seen[0], decide(policy, SAMPLE)
    np.testing.assert_equal(
        [seen.image, seen.wrist_image, seen.instruction, seen.arm.hand.values(), seen.arm.joint_positions],
        [
            SAMPLE.image,
            SAMPLE.wrist_image,
            SAMPLE.instruction,
            SAMPLE.arm.hand.values(),
            SAMPLE.arm.joint_positions,
        ],
    )
    np.testing.assert_equal(messages.findings(decision), messages.findings(own))


def test_openpi_s_clients_get_one_reply_and_a_new_episode_with_each_prompt(served):
    policy, url = served
    with raw(url) as connection:
        connection.recv()
        for prompt in ("one", "one", "other"):
            connection.send(wire.pack(REQUEST | {"prompt": prompt}))
            reply = msgpack.unpackb(connection.recv())
            assert reply["actions"][b"shape"] == [8, 7] and reply["ogam/attention"][b"dtype"] == "<f8"
    assert len(policy.seeds) == 2
    assert policy.seen[0].arm.hand.delta_to(SAMPLE.arm.hand) == pytest.approx(0)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http{url[2:]}/healthz"
    ) as health:
        assert health.read() == b"OK\n"


def test_droid_s_keys_carry_the_joints():
    request = wire.unpack(
        wire.pack(messages.request(SAMPLE, "pi05_droid") | {"observation/gripper_position": 0.25})
    )
    arm = messages.read_request(request, JointSweep.info).arm
    assert np.array_equal(arm.joint_positions, SAMPLE.arm.joint_positions) and arm.opening == pytest.approx(
        0.06
    )


def _array(dtype, shape):
    return {"observation/image": {b"__ndarray__": True, b"data": bytes(8), b"dtype": dtype, b"shape": shape}}


BAD_REQUESTS = [
    ("not openpi's msgpack", "text"),
    ("not openpi's msgpack", b"\xc1"),
    ("not a map", msgpack.packb(1)),
    ("over 1024 lists", msgpack.packb({"a": [[[]] * 1000] * 1000})),
    ("an array of object", _array("O", [1])),
    ("not openpi's msgpack", _array("u1", [10**6, 10**6, 3])),
    ("must be a uint8 array", {"observation/image": np.zeros((32, 32, 3))}),
    ("16 to 4096 pixels", {"observation/image": np.zeros((0, 32, 3), np.uint8)}),
    ("8 finite numbers", {"observation/state": np.full(8, np.nan)}),
    ("must hold numbers", {"observation/state": "up"}),
    ("at most 2000 characters", {"prompt": "x" * 2001}),
    ("whole number", {messages.SEED: -1}),
    ("MemoryError: out of memory", {"prompt": "crash"}),
]


def test_a_bad_request_gets_its_cause_and_the_server_goes_on(served, remote):
    for cause, bad in BAD_REQUESTS:
        with raw(served[1]) as connection:
            connection.recv()
            connection.send(wire.pack(REQUEST | bad) if isinstance(bad, dict) else bad)
            assert cause in connection.recv()
            with pytest.raises(ConnectionClosed, match="1011"):
                connection.recv()
    with raw(served[1]) as connection, pytest.raises(ConnectionClosed):
        connection.recv()
        connection.send(bytes(wire.LARGEST_MESSAGE + 1))
        connection.recv()
    assert decide(remote(served[1]), SAMPLE).attention.scene_share == 0.7


def test_a_key_is_checked_and_is_needed_beyond_loopback(remote, monkeypatch):
    with pytest.raises(OgamError, match="OGAM_SERVER_KEY"):
        claim_address("0.0.0.0", 0, key="")
    with running(Gated(), key="sesame") as server:
        for key in ("", "wrong"):
            monkeypatch.setenv("OGAM_SERVER_KEY", key)
            with pytest.raises(PolicyLost, match="wants its key"):
                remote(server.url)
        monkeypatch.setenv("OGAM_SERVER_KEY", "sesame")
        assert remote(server.url).info.name == "sweep"


def test_a_web_page_is_turned_away(served):
    with pytest.raises(InvalidStatus, match="403"), raw(served[1], origin="http://localhost"):
        pass


@pytest.mark.parametrize("instruction", ["hang", "late attention"])
def test_a_late_server_raises_and_the_next_episode_starts_afresh(served, remote, monkeypatch, instruction):
    policy, url = served
    far = remote(url, policy_timeout=0.2)
    policy.gate.clear()
    with monkeypatch.context() as patch, pytest.raises(PolicyLost, match=r"did not answer within 0\.2 s"):
        patch.setattr(client, "_FIRST_QUERY_TIMEOUT", 0)
        decide(far, replace(SAMPLE, instruction=instruction))
    policy.gate.set()
    with pytest.raises(PolicyLost, match="lost earlier"):
        decide(far, SAMPLE)
    far.reset(1)
    assert decide(far, SAMPLE).uncertainty == 0.5


def test_a_restarted_server_is_used_again_only_if_its_policy_is_the_same(remote):
    with running(Sweep()) as server:
        far, port = remote(server.url), int(server.url.rpartition(":")[2])
    with pytest.raises(PolicyLost, match="was lost"):
        decide(far, SAMPLE)
    with pytest.raises(PolicyLost, match="cannot reach"):
        far.reset(0)
    with running(JointSweep(), port=port), pytest.raises(PolicyLost, match="another policy"):
        far.reset(0)
    with running(Sweep(), port=port):
        far.reset(0)
        assert decide(far, SAMPLE).actions.shape == (8, 7)


def test_a_second_client_cannot_silently_disturb_an_episode(served, remote):
    first, second = remote(served[1]), remote(served[1])
    decide(first, SAMPLE)
    decide(second, SAMPLE)
    with pytest.raises(PolicyLost, match="another client"):
        decide(first, SAMPLE)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Traceback (most recent call last):\n  ...\nKeyError: 'state'\n", "failed: KeyError: 'state'$"),
        (msgpack.packb({}), "no `actions`"),
        (msgpack.packb({"actions": [1, 2]}), "two dimensions"),
    ],
)
def test_a_bad_reply_is_named(remote, reply, cause):
    with stock_openpi(lambda _: reply) as (url, _), pytest.raises(PolicyLost, match=cause):
        decide(remote(url), SAMPLE)


def test_mirroring_is_for_large_models_in_libero_and_is_undone_in_the_map():
    policy = Gated()
    policy.info = replace(policy.info, name="openvla")
    with running(policy) as server:
        for graph, mirror, mirrored in (
            ("libero", None, True),
            ("monitor", None, False),
            ("libero", False, False),
        ):
            far = load_policy(Settings(graph=graph, policy=server.url, mirror=mirror, policy_timeout=60))
            corner = decide(far, SAMPLE).attention.to_image @ [1, 1, 1]
            assert np.array_equal(
                policy.seen[-1].wrist_image[:, :: -1 if mirrored else 1], SAMPLE.wrist_image
            )
            assert corner == pytest.approx([0.1 if mirrored else 0.9, 1.1])


def test_a_stock_openpi_server_is_supervised_on_motion_alone():
    values, records = {"mode": "observe", "budget": 0.5}, []
    with stock_openpi() as (url, requests):
        rollouts = Rollouts(load_settings("libero", values | {"policy": url}))
        outcome = rollouts.run(Request("put the bowl on the plate"), records.append)
        rollouts.world.close()
    assert (rollouts.policy.info.attention, outcome.ending.cause) == (NO_ATTENTION, "budget")
    assert any("only its motion" in repr(record) for record in records)
    assert {key: np.shape(value) for key, value in requests[0].items()} == {
        "prompt": (),
        "observation/image": (224, 224, 3),
        "observation/wrist_image": (224, 224, 3),
        "observation/state": (8,),
    }


def test_an_episode_through_policy_python_succeeds_and_the_server_ends_with_its_parent():
    rollouts = Rollouts(load_settings("libero", {"policy_python": sys.executable}))
    ending = rollouts.run(Request("put the bowl on the plate", seed=1)).ending
    rollouts.world.close()
    assert ending.cause == "success"
    process = rollouts.policy.process
    process.stdin.close()  # as when the node is killed
    assert process.wait(60) == 1


def test_a_refusal_in_the_other_environment_comes_back_as_it_is(tmp_path):
    with pytest.raises(OgamError, match=r"^policy pi05 needs a folder"):
        load_policy(Settings(graph="monitor", policy="pi05", policy_python=sys.executable))
    with pytest.raises(OgamError, match="cannot run policy_python"):
        load_policy(Settings(graph="monitor", policy_python=tmp_path / "python"))


def test_the_doctor_reports_on_a_server_and_on_a_policy_that_does_not_load(served):
    report = doctor(Namespace(assignments=[f"policy:={served[1]}", "policy_timeout:=60"])).data
    assert [one["check"] for one in report["checks"] if not one["ok"]] == ["image"]
    report = doctor(Namespace(assignments=["policy:=pi05", f"policy_python:={sys.executable}"])).data
    assert not report["ok"] and "needs a folder" in report["checks"][0]["detail"]


def test_the_command_serves_on_loopback_until_it_is_told_to_end(remote, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath / "test")
    command = [sys.executable, *OGAM, "serve", "policy:=fakes.policies:Sweep", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if line.startswith(ANNOUNCEMENT)).split()[-1]
            assert url.startswith("ws://127.0.0.1:") and decide(remote(url), SAMPLE).attention is not None
            taken = ogam("serve", "--port", url.rpartition(":")[2])
            assert taken.returncode == 2 and "cannot listen" in taken.stderr
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
