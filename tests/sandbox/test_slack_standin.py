"""The Slack stand-in is as unkind as Slack, seen through the real SDK."""

import threading
import time
from contextlib import contextmanager

import pytest
import requests
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError
from werkzeug.serving import make_server

from bot.sandbox.slack import Person, Refused, Slack

pytestmark = pytest.mark.filterwarnings("ignore:The top-level `text` argument")

OPS = "C0OPS"


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **options):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **options}}


def buttons(*labels, **options):
    elements = [{"type": "button", "text": plain(label), "action_id": label, **options} for label in labels]
    return {"type": "actions", "elements": elements}


REASON = {"type": "input", "block_id": "why", "label": plain("Why"), "element": {"type": "plain_text_input"}}
MODAL = {"type": "modal", "callback_id": "why", "title": plain("Reject"), "submit": plain("Send"), "blocks": [REASON]}


@pytest.fixture
def slack():
    people = [Person("U0ANA", "Ana"), Person("U0EVE", "Eve", team="T0OTHER")]
    with Slack(people=people, groups={"S0SRE": ["U0BO"]}) as slack:
        yield slack


@pytest.fixture
def client(slack):
    return WebClient(slack.bot_token, base_url=slack.api_url)


@pytest.fixture
def app(slack, client):
    app = App(client=client, signing_secret=slack.signing_secret)
    app.command("/echo")(lambda ack, command: ack(command["text"]))
    app.action("Reject")(lambda ack: ack())
    app.view("why")(lambda ack: ack())
    return app


@pytest.fixture
def over_socket(slack, app):
    handler = SocketModeHandler(app, slack.app_token, ping_interval=0.1)
    handler.connect()
    yield
    slack.fail("apps.connections.open", error="invalid_auth")
    slack.drop_sockets()
    handler.close()


@pytest.fixture
def over_http(slack, app):
    server = make_server("127.0.0.1", 0, SlackRequestHandler(app))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    slack.request_url = f"http://127.0.0.1:{server.port}/slack/events"
    yield
    server.shutdown()


@contextmanager
def refused(error):
    with pytest.raises(SlackApiError) as raised:
        yield raised
    assert raised.value.response["error"] == error


def post(slack, client, *blocks, text="card"):
    return slack.message(client.chat_postMessage(channel=OPS, text=text, blocks=list(blocks))["ts"])


@pytest.mark.parametrize(
    ("blocks", "error"),
    [
        ([section("x" * 3001)], "invalid_blocks"),
        ([section("")], "invalid_blocks"),
        ([section("x")] * 51, "invalid_blocks"),
        ([{"type": "header", "text": plain("x" * 151)}], "invalid_blocks"),
        ([{"type": "context", "elements": [plain("x")] * 11}], "invalid_blocks"),
        ([buttons("x" * 76)], "invalid_blocks"),
        ([buttons("Go", value="x" * 2001)], "invalid_blocks"),
        ([buttons("Go", "Go")], "invalid_blocks"),
        ([{"type": "carousel"}], "invalid_blocks"),
        ([section("x" * 3000)] * 5, "msg_blocks_too_long"),
    ],
)
def test_a_message_over_a_limit_is_refused_whole(slack, client, blocks, error):
    with refused(error):
        post(slack, client, *blocks)
    assert (slack.messages(), slack.calls[-1].error) == ([], error)


def test_an_edit_keeps_old_buttons_and_has_a_lower_text_limit(slack, client):
    card = post(slack, client, section("a &lt; b"), buttons("Approve"))
    client.chat_update(channel=OPS, ts=card.ts, text="done")
    assert slack.message(card.ts).content == "a < b\nApprove"
    client.chat_update(channel=OPS, ts=card.ts, text="done", blocks=[])
    assert (slack.message(card.ts).buttons, card.buttons) == ([], ["Approve"])
    with refused("msg_too_long"):
        client.chat_update(channel=OPS, ts=card.ts, text="x" * 4001)


def test_tokens_scopes_and_membership_are_checked():
    with Slack(scopes=["chat:write"]) as slack:
        client = WebClient(slack.bot_token, base_url=slack.api_url)
        assert client.auth_test().headers["x-oauth-scopes"] == "chat:write"
        assert (client.auth_test()["url"], client.auth_test()["user_id"]) == (slack.url, "U0SECONDKEY")
        with refused("invalid_auth"):
            client.auth_test(token="xoxb-wrong")
        with refused("missing_scope"):
            client.usergroups_users_list(usergroup="S0SRE")
        with refused("channel_not_found"):
            client.chat_postMessage(channel="C0PRIVATE", text="hello")
        slack.joined.clear()
        with refused("not_in_channel"):
            post(slack, client)
        with refused("not_in_channel"):
            client.chat_postEphemeral(channel=OPS, user="U0ANA", text="hello")


def test_rate_limits_say_when_to_retry(slack, client):
    card, *_ = (post(slack, client) for _ in range(3))
    with refused("ratelimited"):
        post(slack, client)
    for _ in range(50):
        client.chat_update(channel=OPS, ts=card.ts, text="edit")
    with refused("ratelimited") as raised:
        client.chat_update(channel=OPS, ts=card.ts, text="edit")
    assert raised.value.response.status_code == 429
    assert 50 < int(raised.value.response.headers["Retry-After"]) <= 60


def test_faults_last_as_long_as_asked(slack, client):
    slack.fail("auth.test", status=429, times=1)
    with refused("ratelimited"):
        client.auth_test()
    slack.fail()
    with refused("internal_error"):
        client.auth_test()
    slack.recover()
    assert client.auth_test()["ok"]


def test_only_escaped_verbatim_text_pings_nobody(slack, client):
    assert not post(slack, client, section("@here &lt;!channel&gt;", verbatim=True), text="@everyone").pings
    card = post(slack, client, section("@here"), section("`<!channel>`", verbatim=True), text="<!subteam^S0SRE>")
    client.chat_update(channel=OPS, ts=card.ts, text="<@U0ANA>")
    assert slack.message(card.ts).pings == {"here", "channel", "S0SRE", "U0ANA"}
    assert slack.message(card.ts).notified == {"here", "channel", "U0BO"}


def test_an_upload_lands_in_the_thread(slack, client):
    card = post(slack, client)
    client.files_upload_v2(channel=OPS, thread_ts=card.ts, filename="plan.txt", content="1 to add")
    assert [(file.name, file.content) for file in slack.thread(card.ts)[0].files] == [("plan.txt", "1 to add")]


@pytest.mark.parametrize("transport", ["over_socket", "over_http"])
def test_commands_clicks_and_modals_reach_bolt(request, slack, client, transport):
    request.getfixturevalue(transport)
    assert slack.command("U0ANA", "/echo a<b k8s.io/role=x aws_instance.web").acked
    assert slack.ephemerals("U0ANA")[0].text == "a&lt;b <http://k8s.io/role=x|k8s.io/role=x> aws_instance.web"
    assert not slack.command("U0EVE", "/echo").acked

    click = slack.click("U0EVE", post(slack, client, *[section("x" * 3000)] * 4, buttons("Reject")), "Reject")
    assert (click.acked, click.payload["user"]["team_id"]) == (True, "T0OTHER")
    client.views_open(trigger_id=click.payload["trigger_id"], view=MODAL)
    with refused("exchanged_trigger_id"):
        client.views_open(trigger_id=click.payload["trigger_id"], view=MODAL)
    assert not slack.submit("U0EVE", "").acked
    assert slack.submit("U0EVE", "not today").acked
    assert slack.modal("U0EVE") is None


def option(label, value="v"):
    return {"text": plain(label), "value": value}


def open_picker(slack, client):
    select = {"type": "external_select", "action_id": "pool", "min_query_length": 1}
    blocks = [{"type": "input", "block_id": "what", "label": plain("Pool"), "element": select}]
    view = MODAL | {"blocks": [*blocks, REASON | {"optional": True}]}
    client.views_open(trigger_id=slack.command("U0ANA", "/echo").payload["trigger_id"], view=view)


@pytest.mark.parametrize("transport", ["over_socket", "over_http"])
def test_a_select_offers_what_the_app_suggests(request, slack, client, app, transport):
    request.getfixturevalue(transport)
    heard = []
    app.options("pool")(lambda ack, body: heard.append(body) or ack(options=[option(body["value"] + "-pool")]))
    open_picker(slack, client)
    assert (slack.suggest("U0ANA", ""), slack.suggest("U0ANA", "web")) == ([], ["web-pool"])
    assert [(body["view"]["callback_id"], "trigger_id" in body) for body in heard] == [("why", False)]
    assert list(slack.submit("U0ANA").body["errors"]) == ["what"]
    with pytest.raises(LookupError):
        slack.submit("U0ANA", choose="db-pool")
    assert slack.submit("U0ANA", choose="web-pool").payload["view"]["state"]["values"] == {
        "what": {"pool": {"type": "external_select", "selected_option": option("web-pool")}},
        "why": {"a0": {"type": "plain_text_input", "value": None}},
    }


@pytest.mark.parametrize("options", [[option("x")] * 101, [option("x" * 76)], [option("x", "v" * 151)]])
def test_suggestions_over_a_limit_are_refused(slack, client, app, over_http, options):
    app.options("pool")(lambda ack: ack(options=options))
    open_picker(slack, client)
    with pytest.raises(Refused, match="invalid_options"):
        slack.suggest("U0ANA", "x")


@pytest.mark.parametrize("transport", ["over_socket", "over_http"])
def test_the_home_tab_is_opened_published_and_clicked(request, slack, client, app, transport):
    request.getfixturevalue(transport)
    published = threading.Event()

    @app.event("app_home_opened")
    def publish(event):
        client.views_publish(user_id=event["user"], view={"type": "home", "blocks": [section("hi"), buttons("Reject")]})
        published.set()

    assert slack.open_home("U0ANA").acked
    assert published.wait(3)
    assert (slack.home("U0ANA"), slack.home("U0EVE"), slack.open_home("U0EVE").acked) == ("hi\nReject", None, False)
    click = slack.click_home("U0ANA", "Reject")
    assert (click.acked, click.payload["view"]["type"]) == (True, "home")
    assert not {"response_url", "channel"} & click.payload.keys()


def test_a_home_tab_takes_a_hundred_blocks_a_hundred_times_a_minute(client):
    def publish(blocks):
        client.views_publish(user_id="U0ANA", view={"type": "home", "blocks": [section("x")] * blocks})

    with refused("invalid_blocks"):
        publish(101)
    for _ in range(99):
        publish(100)
    with refused("ratelimited"):
        publish(1)


def test_a_wrong_or_stale_signature_is_turned_away(slack, over_http):
    payload = slack.command("U0ANA", "/echo").payload
    assert slack.deliver(payload).acked
    assert slack.deliver(payload, signing_secret="wrong").status == 401
    assert slack.deliver(payload, timestamp=time.time() - 301).status == 401


def test_three_seconds_end_the_wait_and_the_trigger_but_not_the_connection(slack, client, over_socket):
    slack.drop_sockets()
    while not slack.connected:
        time.sleep(0.01)
    unheard = slack.command("U0ANA", "/unheard")
    assert (unheard.acked, unheard.error) == (False, "operation_timeout")
    with refused("expired_trigger_id"):
        client.views_open(trigger_id=unheard.payload["trigger_id"], view=MODAL)
    assert slack.command("U0ANA", "/echo").acked


def test_a_response_url_overwrites_its_message_and_works_five_times(slack, client):
    card = post(slack, client, buttons("Reject"))
    respond = WebhookClient(slack.click("U0ANA", card, "Reject").payload["response_url"]).send
    respond(text="just for you", replace_original=False)
    assert (slack.ephemerals("U0ANA")[0].text, slack.message(card.ts)) == ("just for you", card)
    assert [respond(text="gone").status_code for _ in range(5)] == [200, 200, 200, 200, 404]
    assert slack.message(card.ts).content == "gone"


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Origin": "http://other.test"}, 403), ({"Host": "other.test"}, 403), ({"Origin": "null"}, 403)],
)
def test_only_the_page_itself_may_act_as_someone(slack, headers, status):
    assert requests.post(f"{slack.url}page/dismiss", json={"user": "U0ANA"}, headers=headers).status_code == status
