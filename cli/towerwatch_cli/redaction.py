"""Take secrets out of text. Nothing logs one on purpose, but an error may quote its input."""

import re

_SECRETS = re.compile(
    r"""
      (?P<before>
          \bBearer[ ](?!TOKEN\b)
        | password=(?!')
      ) [^\s&'"`]+
    | (?P<quoted>password=)'(\\.|[^'\\])*'
    # A database's password may hold a slash. In other addresses that begins the path.
    | (?P<database>\bpostgres[\w+]*://[^\s:/]*:) \S*(?=@)
    | (?P<address>://[^\s:/]*:) [^\s/]*(?=@)
    # Tokens, sessions and attempts' tokens, even if an error has cut them short.
    | (?P<token>tw_) [0-9a-f]{12,}
    """,
    re.VERBOSE,
)


def without_secrets(text: str) -> str:
    return _SECRETS.sub(lambda match: next(filter(None, match.groupdict().values())) + "***", text)
