import base64
import posixpath
import re
from http import HTTPStatus
from urllib.parse import unquote

import h11


class Refusal(Exception):
    pass


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def reject(condition, status):
    if condition:
        raise Refusal(status)


def listed(headers):
    pairs = [[name.decode(), value.decode()] for name, value in headers.raw_items()]
    if pairs and RULES.name_case != "kept":
        pairs = [
            [name.lower() if RULES.name_case == "lower" else name.upper(), value]
            for name, value in pairs
        ]
    if len(dict(pairs)) == len(pairs) or RULES.repeats == "separate":
        return pairs
    values = {name: [value for other, value in pairs if other == name] for name, _ in pairs}
    return [
        [name, ", ".join(each) if RULES.repeats == "joined" else each[-1]]
        for name, each in values.items()
    ]


def mended(head):
    """A head that the package will take, and whether its Host is only there for the package."""
    reject(re.search(r"(?<!\r)\n", head) and RULES.bare_lf == "error", 400)
    reject("\n " in head and RULES.fold == "error", 400)
    if " :" in head and RULES.colon == "fine":
        head = re.sub(r"(?m)^([\w-]+) +:", r"\1:", head)
    first, *lines = re.split(r"\r?\n", head.rstrip("\r\n"))
    reject(len(lines) > 6 and len(lines) > RULES.most_headers, 431)
    if first[:1].islower() and RULES.method_case == "upper":
        first = re.sub(r"^\w+", lambda method: method[0].upper(), first)
    lacks_host = (
        first.endswith("1.1") and not re.search(r"(?im)^host:", head) and RULES.no_host != "error"
    )
    lines += ["Host: shop"] * lacks_host
    return "\r\n".join([first, *lines, "", ""]), lacks_host and RULES.no_host == "fine"


def judge(request):
    method, headers = request.method.decode(), dict(request.headers)
    length = int(headers.get(b"content-length", 0))
    if method not in ("GET", "HEAD", "POST") and method not in RULES.methods.split():
        raise Refusal(RULES.bad_method)
    reject(request.target.startswith(b"http://") and RULES.absolute == "error", 400)
    reject(len(request.target) > 32 and len(request.target) > RULES.longest_target, 414)
    reject(length > 24 and length > RULES.largest, 413)
    framings = headers.keys() & {b"content-length", b"transfer-encoding"}
    reject(len(framings) == 2 and RULES.both == "error", 400)
    reject(method in ("POST", "PUT") and not framings and RULES.no_length == "error", 411)
    reject(method == "GET" and length and RULES.get_body == "error", 400)
    reject(b"expect" in headers and RULES.expect == "error", 417)


def parameters(text):
    found = {}
    for piece in filter(None, text.split("&")):
        piece = piece.replace("+", " ") if "+" in piece and RULES.plus == "space" else piece
        name, sign, value = map(unquote, piece.partition("="))
        found.setdefault(name, []).append(value if sign or RULES.bare_name == "empty" else True)
    return {
        name: {"last": values[-1], "first": values[0], "list": values}[RULES.again]
        if values[1:]
        else values[0]
        for name, values in found.items()
    }


def accepted(accept, offer):
    """The q of the most specific item that fits an offer, and that item's place."""
    items = [item.strip().partition(";q=") for item in accept.split(",")]
    for wanted in (offer, offer.split("/")[0] + "/*", "*/*"):
        for place, (name, _, weight) in enumerate(items):
            if name == wanted:
                return float(weight or 1), place
    return 0, 0


def pieces_of(header, length):
    refuse(not header.startswith("bytes="), "a bad unit")
    for item in header[6:].split(","):
        found = re.fullmatch(r" *(?:(\d+)-(\d*)|-(\d+))", item)
        refuse(not found or (found[2] and int(found[2]) < int(found[1])), "a bad range")
        first = max(length - int(found[3]), 0) if found[3] else int(found[1])
        if first < length:
            yield [first, min(int(found[2] or length), length - 1)]


def joined(pieces):
    found = []
    for first, last in sorted(pieces):
        if found and first <= found[-1][1] + (RULES.range_order == "touch"):
            found[-1][1] = max(found[-1][1], last)
        else:
            found.append([first, last])
    return found


def upload_parts(boundary, body):
    inner, closed, _ = f"\r\n{body}".partition(f"\r\n--{boundary}--")
    refuse(not closed, "no last line")
    for part in inner.split(f"\r\n--{boundary}\r\n")[1:]:
        head, _, content = part.partition("\r\n\r\n")
        found = re.search(
            r'(?im)^content-disposition: form-data; name="([^"]*)"(?:; filename="([^"]*)")?', head
        )
        refuse(not found, "no name")
        yield found[1], found[2], content


def route_values(pattern, path):
    wanted, given, values = pattern.split("/")[1:], path.split("/")[1:], {}
    if wanted[-1].startswith("*") and len(given) >= len(wanted):
        given[len(wanted) - 1 :] = ["/".join(given[len(wanted) - 1 :])]
    if len(wanted) != len(given):
        return None
    for segment, text in zip(wanted, given, strict=True):
        if segment[0] in ":*":
            values[segment[1:]] = text
        elif segment != text:
            return None
    return values


class Session:
    def __init__(self):
        self.waiting, self.open, self.must_close, self.silence, self.answers = "", True, False, 0, 0
        self.request, self.body = None, ""
        self._next_request()

    def receive(self, text):
        self.silence = 0
        if not self.open or self.failed:
            return []
        self.waiting += text
        events = []
        try:
            if self.link.their_state is h11.IDLE:
                self._read_head(events)
            if self.link.their_state is h11.SEND_BODY:
                self._read_body(events)
        except h11.RemoteProtocolError:
            events += self._fail(400)
        except Refusal as refusal:
            events += self._fail(refusal.args[0])
        return events

    def hang_up(self):
        self.must_close = True
        if not self.open or self.failed or self.ended:
            return []
        if self.link.their_state is h11.SEND_BODY and RULES.cut_body == "ends":
            self.ended = True
            return [{"type": "end", "trailers": []}]
        if self._is_idle():
            self.open = False
            return []
        return self._fail(400)

    def wait(self, seconds):
        self.silence += seconds
        if self.open and not (self.ended or self.failed) and self.silence >= RULES.timeout:
            if not self._is_idle() and RULES.stalled == "error":
                return self._fail(408)
            self.open = False
        return []

    def respond(self, status, headers):
        refuse(
            not self.open or self.writer or not (self.started or self.failed), "nothing to answer"
        )
        is_old = self.started and self.request.http_version == b"1.0"
        asked = dict(self.request.headers).get(b"connection") if self.started else None
        streams = status not in (204, 304) and all(
            name.lower() != "content-length" for name, _ in headers
        )
        self.chunks = streams and not is_old and RULES.stream != "close"
        self.must_close = (
            self.must_close
            or self.failed
            or asked == b"close"
            or (streams and not self.chunks)
            or (is_old and (asked != b"keep-alive" or RULES.old_alive == "never"))
            or (status >= 400 and status >= int(RULES.closing))
            or (self.answers and self.answers + 1 >= int(RULES.most_requests))
        )
        method = self.request.method if self.started else "GET"
        self.has_body = method != b"HEAD" and status not in (204, 304)
        self.writer = h11.Connection(h11.SERVER)
        self.writer.receive_data(
            b"GET / HTTP/1.1\r\nHost: x\r\n\r\n" if self.chunks else b"GET / HTTP/1.0\r\n\r\n"
        )
        self.writer.next_event()
        spelled = {"kept": str, "title": str.title, "lower": str.lower}
        lines = [f"{spelled[RULES.sent_case](name)}: {value}" for name, value in headers]
        lines += [
            RULES.server,
            self.chunks and "Transfer-Encoding: chunked",
            self.must_close and "Connection: close",
        ]
        reason = {
            "usual": HTTPStatus(status).phrase,
            "plain": "OK" if status < 400 else "Error",
        }.get(RULES.reason, "")
        head = self.writer.send(
            h11.Response(status_code=status, headers=list(map(tuple, headers)), reason=reason)
        ).decode()
        self.owed = (
            None if streams else int({n.lower(): v for n, v in headers}.get("content-length", 0))
        )
        return "\r\n".join([head.split("\r\n")[0], *filter(None, lines), "", ""])

    def write(self, text):
        refuse(not self.writer, "no answer has begun")
        if not self.has_body:
            return refuse(RULES.no_body == "error", "no body is allowed") or ""
        if self.owed is not None:
            refuse(len(text) > self.owed, "too much")
            self.owed -= len(text)
        sent = self.writer.send(h11.Data(data=text.encode())).decode()
        return (
            re.sub(r"^\w+", lambda size: size[0].upper(), sent)
            if self.chunks and RULES.stream == "upper"
            else sent
        )

    def finish(self):
        refuse(not self.writer, "no answer has begun")
        refuse(self.has_body and self.owed, "too little")
        sent = self.writer.send(h11.EndOfMessage()).decode() if self.has_body else ""
        self.answers, self.open = self.answers + 1, not self.must_close
        self._next_request()
        return sent

    def is_open(self):
        return self.open

    def path(self):
        path = self._target().removeprefix("http://shop").partition("?")[0]
        path = unquote(path) if RULES.path_decoded == "decoded" else path
        return path if RULES.path_tidy == "kept" else posixpath.normpath(path)

    def query(self):
        return parameters(self._target().partition("?")[2])

    def form(self):
        self._target()
        return parameters(self.body)

    def cookies(self):
        self._target()
        pairs = re.findall(
            r"(\w+)=([^;]*)", dict(self.request.headers).get(b"cookie", b"").decode()
        )
        read = {"raw": str, "unquoted": lambda value: value.strip('"'), "decoded": unquote}[
            RULES.cookie
        ]
        return {
            name: read(value) for name, value in pairs[:: 1 if RULES.cookie_again == "last" else -1]
        }

    def choose(self, accept, offers):
        def rank(offer):
            weight, place = accepted(accept, offer)
            return -weight, place if RULES.offer_tie == "item" else 0

        best = min(offers, key=rank)
        if rank(best)[0]:
            return best
        return offers[0] if RULES.no_offer == "first" else None

    def ranges(self, header, length):
        pieces = list(pieces_of(header, length))
        pieces = pieces if RULES.range_order == "given" else joined(pieces)
        return [[0, length - 1]] if len(pieces) > RULES.most_ranges else pieces

    def login(self, header):
        found = re.fullmatch(r"Basic ([A-Za-z0-9+/]+={0,2})", header)
        if not found or (len(found[1]) % 4 and RULES.padding == "is malformed"):
            return None
        user, colon, password = base64.b64decode(found[1] + "==").decode().partition(":")
        if not colon and RULES.no_colon == "malformed":
            return None
        return [user.lower() if RULES.user_case == "lower" else user, password]

    def upload(self, boundary, body):
        fields, files = {}, []
        for name, file, content in upload_parts(boundary, body):
            if file is None:
                fields[name] = (
                    fields[name] if name in fields and RULES.repeated_field == "first" else content
                )
            elif file or RULES.empty_file == "file":
                files.append(
                    [
                        name,
                        re.split(r"[/\\]", file)[-1] if RULES.file_name == "base" else file,
                        content,
                    ]
                )
        return {"fields": fields, "files": files}

    def dispatch(self, routes, method, path):
        if path.endswith("/") and RULES.end_slash == "404":
            return {"status": 404}
        fitting, status = [], 404
        for number, (own, pattern) in enumerate(map(str.split, routes)):
            if (values := route_values(pattern, path.removesuffix("/"))) is not None:
                status = 405
                if own == method or (
                    (own, method) == ("GET", "HEAD") and RULES.head_route == "both"
                ):
                    fitting.append(
                        (pattern.count("/") - len(values), {"route": number, "values": values})
                    )
        if fitting[1:] and RULES.route_choice == "plain":
            fitting.sort(key=lambda each: -each[0])
        return fitting[0][1] if fitting else {"status": status}

    def _target(self):
        refuse(not self.request, "no request yet")
        return self.request.target.decode()

    def _next_request(self):
        self.link, self.writer = h11.Connection(h11.SERVER), None
        self.started = self.ended = self.failed = False

    def _is_idle(self):
        return not self.started and not self.waiting

    def _fail(self, status):
        self.failed = True
        return [{"type": "error", "status": status}]

    def _read_head(self, events):
        if self.waiting.startswith("\r\n"):
            reject(RULES.blank == "error", 400)
            self.waiting = self.waiting.lstrip("\r\n")
        end = re.search(r"\n\r?\n", self.waiting)
        if not end:
            return
        head, hides_host = mended(self.waiting[: end.end()])
        self.waiting = self.waiting[end.end() :]
        self.link.receive_data(head.encode())
        request = self.link.next_event()
        judge(request)
        self.request, self.body, self.started = request, "", True
        target = self._target()
        if target.startswith("http://") and RULES.absolute == "cut":
            target = target.removeprefix("http://shop")
        event = {"type": "request", "method": request.method.decode(), "target": target}
        headers = listed(request.headers)[: -1 if hides_host else None]
        events.append(event | {"version": request.http_version.decode(), "headers": headers})
        if b"expect" in dict(request.headers) and RULES.expect == "sends":
            events.append({"type": "send", "text": "HTTP/1.1 100 Continue\r\n\r\n"})

    def _read_body(self, events):
        if self.waiting:
            self.link.receive_data(self.waiting.encode())
        self.waiting, text = "", ""
        while isinstance(event := self.link.next_event(), h11.Data):
            text += event.data.decode()
        self.body += text
        reject(len(self.body) > 24 and len(self.body) > RULES.largest, 413)
        if text:
            events.append({"type": "data", "text": text})
        if isinstance(event, h11.EndOfMessage):
            self.ended, self.waiting = True, self.link.trailing_data[0].decode()
            trailers = listed(event.headers) if event.headers and RULES.trailers == "given" else []
            events.append({"type": "end", "trailers": trailers})
