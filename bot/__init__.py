"""secondkey: a Slack bot that changes infrastructure with two keys."""
