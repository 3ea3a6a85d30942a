"""Slack's limits, outages and repeats."""

from bot.approvals.mail import Kind
from bot.sandbox.slack.markup import parts
from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER
from tests.terraform_code import held_until, pool

CREATES = "".join(f'resource "terraform_data" "created_before_the_pool_{number}" {{}}\n' for number in range(300))


def attachment(bot, card):
    return wait_until(lambda: [file for reply in bot.slack.thread(card.ts) for file in reply.files], "a file")[0]


def test_a_long_plan_arrives_whole_or_says_where_the_rest_is_even_if_its_layout_is_refused(bot):
    counts = "301 to add, 0 to change, 1 to destroy"
    bot.project(CREATES + pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    assert counts in card.content
    assert card.content.index("*REPLACE* `terraform_data.pool`") < card.content.index("# forces replacement")
    assert card.content.index("# forces replacement") < card.content.index("*CREATE* 300 resources")
    assert "and 288 more lines" in card.content
    assert "The full text is in the thread" in card.content
    in_full = attachment(bot, card).content
    assert (in_full.count("created_before_the_pool_"), in_full.count("# forces replacement")) == (300, 1)
    blocks = [block for message in (card, *bot.slack.thread(card.ts)) for block in message.blocks]
    assert all(part["text"].count("```") % 2 == 0 for part in parts(blocks, "mrkdwn"))
    assert [message.ts for message in bot.slack.messages()] == [card.ts]
    assert not [call for call in bot.slack.calls if call.error]

    bot.slack.fail("chat.update", error="invalid_blocks", times=2)
    bot.press(REQUESTER, card, "Approve")
    plain = bot.see(card, "Slack refused the full layout, so the details are in a file in the thread")
    assert (plain.blocks, counts in plain.text, len(plain.text) < 500) == ([], True, True)


def test_a_refused_layout_keeps_its_buttons_and_attaches_the_details(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.slack.fail("chat.update", error="invalid_blocks", times=1)
    bot.press(REQUESTER, card, "Approve")
    assert bot.see(card, "Slack refused the full layout").buttons == ["Approve", "Reject"]
    assert "# forces replacement" in attachment(bot, card).content


def test_replacements_that_do_not_fit_are_counted_and_attached(bot):
    def many(size):
        return "".join(pool(size + "&" * 300).replace('"pool"', f'"pool_{number}"') for number in range(80))

    bot.project(many("a"), applied=many("b"))
    bot.launch()
    card = bot.ask("/plan web")
    left_out = 80 - card.content.count("*REPLACE*")
    assert f"{left_out} more entries, *{left_out} of them destructive*" in card.content
    assert attachment(bot, card).content.count("# forces replacement") == 80
    assert not [call for call in bot.slack.calls if call.error]


def test_a_resource_named_like_a_mention_pings_nobody(bot):
    code = (
        'resource "terraform_data" "a" {\n  for_each = toset(["<!channel>", "``` @here <@U0APP2>"])\n  input = "%s"\n}'
    )
    bot.project(code % "<!everyone>", applied=code % "x")
    bot.repo.commit({"web/note": ""}, "<!channel> @everyone")
    bot.launch()
    card = bot.ask("/plan web")
    assert 'terraform_data.a["<!channel>"]' in card.content
    bot.hear(bot.approve(card), "*Done*")
    said = [bot.slack.message(card.ts), card, *bot.slack.thread(card.ts)]
    assert set().union(*(message.pings for message in said)) == {REQUESTER, "S0SRE"}
    assert "no project called `<!channel>`" in bot.answer("/plan <!channel>")
    assert not bot.slack.ephemerals(REQUESTER)[0].pings


def test_one_request_delivered_three_times_starts_one_job(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("large"), applied=pool("small"))
    bot.configure(bot.config)
    bot.start("serve")  # with no worker, the acknowledgement cannot have waited for the work
    first = bot.slack.command(REQUESTER, "/plan web")
    assert first.acked
    assert bot.slack.deliver(first.payload).acked
    bot.kill("serve")
    bot.start("serve", "worker")
    assert bot.slack.deliver(first.payload).acked
    assert "*Open requests* (1)" in bot.answer("/secondkey jobs")
    bot.see(wait_until(bot.slack.messages, "a card")[-1], "Waiting for")
    assert bot.log.read_text().count("-preview started") == 1


def test_a_slack_outage_neither_stops_nor_repeats_a_job(bot, tmp_path):
    bot.project(held_until(tmp_path / "gate", tmp_path / "starts"))
    bot.launch()
    card = bot.approve(bot.ask("/plan web"), until="*Running.*")
    assert "creating terraform_data.job" in bot.hear(card, "1 in flight").content
    bot.slack.fail(status=500)
    bot.slack.drop_sockets()
    (tmp_path / "gate").touch()
    wait_until(lambda: any(call.error for call in bot.slack.calls) and bot.state().get("job"), "the apply to end")
    bot.slack.recover()
    bot.slack.fail(status=429, times=2)
    bot.see(card, "*Done*")
    bot.hear(card, "1 of 1")
    assert [reply.content.count("*Done*") for reply in bot.slack.thread(bot.hear(card, "*Done*").thread_ts)].count(
        1
    ) == 1
    assert (tmp_path / "starts").read_text() == "started\n"


def test_a_card_that_cannot_be_drawn_holds_up_no_other(bot):
    for name in ("damaged", "web"):
        bot.project(pool("a"), name)
    bot.launch()
    bot.ask("/plan damaged")
    bot.kill("serve")
    bot.ledger.store.write("UPDATE previews SET body = 'not a preview'")
    bot.ledger.outbox.redraw(1, Kind.CARD, urgent=True)
    bot.start("serve")
    wait_until(lambda: "the painter failed" in bot.log.read_text(), "the damage to be met")
    bot.approve(bot.ask("/plan web"))


def test_where_the_bot_cannot_post_it_says_so_and_the_request_ends(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    bot.slack.joined.discard("C0OPS")
    assert "/invite @secondkey" in bot.answer("/plan web")
    wait_until(lambda: "Nothing is queued" in bot.answer("/secondkey jobs"), "the request to end")


def test_a_form_is_answered_where_the_bot_cannot_post_and_after_its_link_has_expired(bot):
    def send_form(options):
        bot.slack.command(REQUESTER, "/plan")
        wait_until(lambda: bot.slack.modal(REQUESTER), "the form")
        bot.slack.suggest(REQUESTER, "")
        return bot.told(REQUESTER, lambda: bot.slack.submit(REQUESTER, options, choose="web"))

    bot.project(pool("large"))
    bot.configure(bot.config)
    bot.start("serve")
    bot.slack.fail("response_url", status=404, times=1)
    assert "Did you mean `destroy`?" in send_form("destory")
    bot.slack.joined.discard("C0OPS")
    assert "/invite @secondkey" in send_form("")


def test_a_refused_key_is_explained_even_if_its_reply_link_fails(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.press(REQUESTER, card, "Approve")
    bot.slack.fail("response_url", status=500)
    assert "Your key is already in" in bot.refusal(REQUESTER, card)


def test_a_group_that_slack_will_not_list_lets_nobody_in(bot):
    bot.project(pool("large"))
    bot.launch()
    bot.slack.fail("usergroups.users.list", status=500)
    assert "Slack would not list the members of <!subteam^S0SRE>" in bot.answer("/plan web", APPROVER)
    assert bot.ask("/plan web", user=REQUESTER).buttons == ["Approve", "Reject"]


def test_a_command_lists_only_the_groups_that_it_needs(bot):
    bot.project(pool("a"))
    for number in range(30):  # more than Slack will list in a minute
        bot.slack.groups[team := f"S0TEAM{number}"] = [f"U0MEMBER{number}"]
        bot.config["projects"][f"team-{number}"] = {"repo": "infra", "access": {"requesters": [team]}}
    bot.configure(bot.config)
    bot.start("serve")
    bot.ask("/plan web", "asked by", user=APPROVER)
    bot.ask("/plan team-1", "asked by", user="U0MEMBER1")
    assert not [call for call in bot.slack.calls if call.error]
