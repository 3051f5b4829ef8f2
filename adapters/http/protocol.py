"""uvicorn's quick HTTP protocol, with what it lacks: declining an upgrade, and limits on a request's head."""

from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rating_ledger.adapters.service import limits

_HEAD_LIMIT = f"A request's headers are at most {limits.MAX_HEAD_BYTES:,} bytes."


class Protocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._head_bytes = 0
        self._watch_for_silence(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._silence.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._head_bytes += len(data)
        while True:
            try:
                self.parser.feed_data(data)
                break
            except HttpParserUpgrade as upgrade:
                if self.parser.get_method() == b"CONNECT":
                    return self.send_400_response("This is not a proxy.")
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = HttpRequestParser(self)
            except HttpParserError:
                return self.send_400_response(f"That is not valid HTTP. {_HEAD_LIMIT}")
        if self._head_bytes > limits.MAX_HEAD_BYTES:
            self.send_400_response(_HEAD_LIMIT)
        return None

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if len(self.url) + sum(len(name) + len(value) for name, value in self.headers) > limits.MAX_HEAD_BYTES:
            raise HttpParserError
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _head_without_upgrade(self) -> bytes:
        """Java and curl offer HTTP/2 this way. The parser then skips the body, so it is given the request again."""
        first = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%b: %b" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([first, *headers, b"", b""])

    def _watch_for_silence(self, last_seen: object) -> None:
        """Drop a client that neither completes a request's head nor reads its answer. The rest has a deadline."""
        unread = self.transport.get_write_buffer_size()
        is_answering = self.cycle and not self.cycle.response_complete and not unread
        seen = None if is_answering else (self.cycle, unread)
        self._silence = self.loop.call_later(limits.SILENT_CONNECTION_SECONDS, self._watch_for_silence, seen)
        if seen and seen == last_seen:
            self.transport.abort()
