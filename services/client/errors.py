"""The one exception that the client raises."""


class KenwardError(Exception):
    """A call that gave no answer. It never means that access is allowed.

    `cause` is a stable code: the server's own, such as `login_ended`, or `unavailable` when it could not
    be reached.
    """

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = " ".join(message.split())

    def __str__(self) -> str:
        return self.message
