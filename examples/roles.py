"""Keeps a role for each player in step with their tier on the overall board. It needs only Python.

    LEDGER_TOKEN=... python roles.py http://127.0.0.1:8000 roles.json

The token needs the read scope. Replace `set_role` with a call to your chat server.
"""

import json
import os
import sys
import time
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

BOARD = None  # Or a kit's name.


def set_role(player, tier):
    """With no tier, it takes their role away. After a crash it may be called twice for one change."""
    print(json.dumps({"player": player, "role": tier}), flush=True)


def next_page(url, cursor):
    query = urlencode({"only": "tier", "wait": 30} | ({"after": cursor} if cursor else {}))
    request = Request(f"{url}/v1/changes?{query}", headers={"Authorization": f"Bearer {os.environ['LEDGER_TOKEN']}"})
    with urlopen(request, timeout=70) as answer:
        return json.load(answer)


def follow(url, file):
    cursor, roles = json.loads(file.read_text()) if file.exists() else (None, {})
    while True:
        try:
            page = next_page(url, cursor)
        except (OSError, HTTPException) as error:
            status = error.code if isinstance(error, HTTPError) else 503
            if status == 409:  # A player was forgotten, or the ledger was restored: clear everything and start again.
                page = {"changes": [{"player": player, "kit": BOARD} for player in roles], "next": None}
            elif status < 500:
                sys.exit(f"The ledger answered {status}: {error.read().decode()}")
            else:
                print(f"Waiting for the ledger: {error}", file=sys.stderr)
                time.sleep(1)
                continue
        for change in page["changes"]:
            player, is_shown = change["player"], change.get("placed") and not change["banned"]
            tier = change["tier"] if is_shown else None  # An unplaced player's tier is a secret.
            if change["kit"] == BOARD and tier != roles.get(player):
                set_role(player, tier)
                roles[player] = tier
        cursor, roles = page["next"], {player: tier for player, tier in roles.items() if tier}
        # The cursor is stored only once its changes are made, and together with them.
        partial = file.with_suffix(".partial")
        partial.write_text(json.dumps([cursor, roles]))
        partial.replace(file)


if __name__ == "__main__":
    follow(sys.argv[1].rstrip("/"), Path(sys.argv[2]))
