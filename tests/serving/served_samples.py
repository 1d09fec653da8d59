"""What the served projects hold, where tests must name it."""

TOKEN = "a-token-for-the-tests"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b> &amp;"
PLAN = """## Packing

Bring **warm** socks:

- Two ropes
  - One spare
- A compass

| Peak | Metres |
|---|--:|
| Eiger | 3,967 |
"""
