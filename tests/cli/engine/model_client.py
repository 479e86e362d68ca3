"""HTTP and event-stream framing, retries, and what is said when the model cannot be reached."""

import socket

from rig import HEAD, Close, EngineTest, events, message, shell, sized, status

BODY = events(message("héllo"))
CHUNKED = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
COUNT = shell("echo x >>runs")


def chunks(body, size, extension=b""):
    pieces = [body[i : i + size] for i in range(0, len(body), size)]
    return b"".join(b"%X%s\r\n%s\r\n" % (len(piece), extension, piece) for piece in pieces)


class ModelClient(EngineTest):
    def failure(self, *replies):
        turn = self.play(*replies)
        self.assertEqual(turn["status"], "failed")
        return turn["error"]["message"]

    def runs(self):
        return len((self.workspace / "runs").read_text().split())

    def test_every_legal_framing_gives_the_same_message(self):
        one_byte_chunks = CHUNKED + chunks(BODY, 1) + b"0\r\n\r\n"
        interim = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nContent-Length: 0\r\n\r\n"
        for name, reply in {
            "a length": sized(BODY),
            "the same length twice": sized(BODY, HEAD + b"content-length: %d\r\n" % len(BODY)),
            "chunks": CHUNKED + chunks(BODY, 27) + b"0\r\n\r\n",
            "extensions and trailers": CHUNKED + chunks(BODY, 9, b';a="b"') + b"000;c\r\nX-Sum: 1\r\n\r\n",
            "chunks beat a length": HEAD + b"Content-Length: 1\r\n" + one_byte_chunks[len(HEAD) :],
            "a byte at a time": tuple(bytes([byte]) for byte in one_byte_chunks),
            "until the close": Close(HEAD + b"Connection: keep-alive\r\n\r\n" + BODY),
            "HTTP/1.0, bare line feeds, no reason": Close(b"HTTP/1.0 200\n\n" + BODY),
            "a folded header": sized(BODY, HEAD + b"X-Long: a\r\n content-length: 1\r\n"),
            "an empty header": sized(BODY, HEAD + b"X-Empty:\r\n"),
            "a long head of short lines": sized(BODY, HEAD + (b"X: " + b"a" * 1000 + b"\r\n") * 900),
            "rubbish after the last event": CHUNKED + chunks(BODY, 500) + b"zz\r\n",
            "interim responses": interim + sized(BODY),
            "a stream that stays open": CHUNKED + chunks(BODY, 500),
            "other events": sized(b': hi\n\nevent: x\ndata: {"type":"x"}\n\ndata: [DONE]\n\n' + BODY),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.play(reply)["status"], "completed")
                self.assertEqual(self.notices("item/completed")[-1]["item"]["text"], "héllo")

    def test_a_broken_response_fails_the_turn_with_its_cause(self):
        self.configure(provider="stream_idle_timeout_ms = 60000")
        for reply, cause in [
            (b"SSH-2.0-x\r\n", "not HTTP"),
            (Close(HEAD), "closed the connection"),
            (Close(sized(BODY)[:-5]), "closed the connection"),
            (HEAD + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "not one number"),
            (HEAD + b"Content-Length: -1\r\n\r\n", "Content-Length"),
            (HEAD + b"Transfer-Encoding: gzip\r\n\r\n", "gzip"),
            (CHUNKED + b"zz\r\n", "chunk size"),
            (CHUNKED + b"ffffffffffffffffff\r\n", "size overflow"),
            (CHUNKED + b"1\r\nab\r\n", "after chunk"),
            (CHUNKED + b"1;" + b"a" * 100000, "longer than"),
            (CHUNKED + b"0\r\n" + b"X: a\r\n" * 2000, "header lines"),
            (b"HTTP/1.1 100 Continue\r\n\r\n" * 2000, "header lines"),
            (HEAD + b"X: " + b"a" * 100000, "longer than"),
            (HEAD + b"X: a\r\n" * 2000, "header lines"),
            (HEAD + b"\r\ndata: " + b"a" * (17 << 20), "larger than"),
            (sized(b"{}", b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"), "not an event stream"),
            (sized(events(complete=False)), "before response.completed"),
            (sized(b'data: {"type":"response.failed","response":{"error":{"message":"busy"}}}\n\n'), "busy"),
            (status(401), "401: no luck"),
            (status(302, b"Location: /elsewhere\r\n"), "302"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.failure(reply))

    def test_a_stall_times_out(self):
        self.configure(provider="stream_idle_timeout_ms = 50")
        self.assertIn("timed out", self.failure(CHUNKED))

    def test_what_cannot_be_reached_is_named(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            address = "127.0.0.1:%d" % deaf.getsockname()[1]
            for url, cause in [
                (f"http://{address}/v1", f"{address}: cannot connect: Connection refused"),
                (f"https://{address}/v1", "no TLS"),
                (address, "not of the form"),
            ]:
                self.configure(url=url)
                self.assertIn(cause, self.failure())
        self.configure(provider='env_key = "ABSENT"')
        self.assertIn("ABSENT", self.failure())
        self.configure(provider='http_headers = { a = "b\\r\\nc: d" }')
        self.assertIn("line break", self.failure())
        self.assertEqual(self.model.requests, [])

    def test_the_providers_settings_are_sent(self):
        self.configure(
            provider='env_key = "KEY"\nquery_params = { v = "1 2" }\nhttp_headers = { a = "b" }\n'
            'env_http_headers = { c = "KEY", d = "ABSENT" }'
        )
        self.play()
        lines = self.model.requests[0][0].splitlines()
        self.assertEqual(lines[0], "POST /v1/responses?v=1%202 HTTP/1.1")
        self.assertEqual(lines[-3:], ["Authorization: Bearer k1", "a: b", "c: k1"])

    def test_one_connection_serves_many_requests(self):
        self.play(COUNT, CHUNKED + chunks(BODY, 500) + b"0\r\n\r\n")
        self.play()
        self.assertEqual((len(self.model.requests), self.model.connections), (3, 1))

    def test_a_kept_connection_that_closes_costs_no_retry(self):
        self.assertEqual(self.play(COUNT, Close())["status"], "completed")
        self.assertEqual(self.runs(), 1)

    def test_retries_follow_the_settings(self):
        cut = sized(events(complete=False))
        for requests, streams, faults, attempts, outcome in [
            (1, 0, [status(500)], 2, "completed"),
            (1, 0, [status(429, b"Retry-After: 0\r\n"), status(503)], 2, "failed"),
            (0, 1, [status(500)], 2, "completed"),
            (0, 1, [cut, cut], 2, "failed"),
            (1, 0, [cut], 1, "failed"),
            (1, 1, [status(400)], 1, "failed"),
        ]:
            with self.subTest((requests, streams, faults)):
                self.configure(requests=requests, streams=streams)
                self.model.requests.clear()
                self.assertEqual(self.play(*faults)["status"], outcome)
                self.assertEqual(len(self.model.requests), attempts)

    def test_a_call_in_a_stream_that_is_cut_and_repeated_runs_once(self):
        self.configure(streams=1)
        cut = Close(CHUNKED + chunks(events(COUNT, complete=False), 500))
        self.assertEqual(self.play(cut, {**COUNT, "call_id": "fresh"})["status"], "completed")
        self.assertEqual(self.runs(), 1)

    def test_a_call_that_is_delivered_twice_runs_once(self):
        self.play([COUNT, COUNT, {**COUNT, "call_id": "another"}])
        self.assertEqual(self.runs(), 2)
