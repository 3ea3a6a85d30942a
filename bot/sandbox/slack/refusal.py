"""How Slack says no."""


class Refused(Exception):
    """An `ok: false` reply. Most of them come with HTTP 200."""

    def __init__(self, error: str, *details: str, status: int = 200, retry_after: int = 1) -> None:
        super().__init__(error, *details)
        self.error, self.details, self.status, self.retry_after = error, details, status, retry_after
