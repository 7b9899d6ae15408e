"""Small experiments, and participants who play them over HTTP or in a browser."""

import http.client
import json
import secrets

import planfit

COMPLETION = "https://app.prolific.com/submissions/complete?cc=TESTCODE"

# Each peg pressed, with the action that it must cause, worked out by hand.
TOWER_MOVES = [
    (0, "(pick-up green left2 left3)"),
    (1, "(put-down green middle1 middle2)"),
    (0, "(pick-up red left1 left2)"),
    (2, "(put-down red right1 right-tip)"),
]
TOWER = f"""
kind = "tower"
title = "Small <b>tower</b>"
[timing]
feedback_ms = 0
[consent]
text = "May we?"
[platform]
url_parameters = ["PROLIFIC_PID"]
completion_url = "{COMPLETION}"
[[pages]]
type = "trials"
tasks = ["two"]
[[pages]]
type = "quiz"
questions = [{{ name = "sum", text = "1 + 1?", options = ["2", "3"], correct = "2" }}]
[[pages]]
type = "questions"
questions = [{{ name = "how", text = "How?" }}]
[tasks]
two = {{ start = "red green||", goal = "|green|red" }}
"""
# Two victims are in sight, so the first leg is a choice. So is the second: the other victim, or a hidden room.
FORK = """
kind = "rescue"
title = "Fork"
consent = { text = "May we?" }
timing = { rescue_ms = 900, feedback_ms = 0 }
conditions = { calm = "Take your time.", rushed = "Hurry." }
platform = { url_parameters = ["PROLIFIC_PID"] }
pages = [{ type = "trials", tasks = ["fork"], text = "{condition}" }]
tasks.fork.maze = "time: 20\\n?####?\\n.VS.V."
"""


def write_experiment(folder, text=TOWER):
    folder.mkdir(exist_ok=True)
    (folder / "experiment.toml").write_text(text, "utf-8")
    return folder


def standard_experiment(kind, folder, *changes):
    text = planfit.init_experiment(kind, folder).read_text("utf-8")
    for old, new in [('completion_url = ""', f'completion_url = "{COMPLETION}"'), *changes]:
        assert old in text
        text = text.replace(old, new)
    return write_experiment(folder, text)


def tower_events(answer="By looking"):
    """A whole session of TOWER."""
    events = [{"page": 0, "type": "start", "date_ms": 1}]
    for number, (_, action) in enumerate(TOWER_MOVES, start=1):
        events.append({"page": 0, "type": "action", "action": action, "time_ms": 100, "clock_ms": 110 * number})
    events.append({"page": 0, "type": "end", "outcome": "solved", "time_ms": 0, "clock_ms": 440})
    for page, text in ((1, "2"), (2, answer)):
        events += [{"page": page, "type": "answers", "answers": [text]}, {"page": page, "type": "end"}]
    return [{"n": n, **event} for n, event in enumerate(events)]


def fork_events(pause=100, frame=0, rescue=900):
    """A whole session of FORK: the left victim, and then the right one. Each state takes `frame` to show."""
    actions = ["(explore r2c3 room3)", "(explore r2c3 room4)", "(move left r2c3 r2c2)", "(rescue r2c2 room3)"]
    actions += [f"(move right r2c{column} r2c{column + 1})" for column in (2, 3, 4)] + ["(rescue r2c5 room4)"]
    events, clock = [{"type": "start", "date_ms": 1}], 0
    for action in actions:
        time = {"explore": 0, "move": pause, "rescue": rescue}[action[1:].split()[0]]
        clock += time + frame * bool(time)
        events.append({"type": "action", "action": action, "time_ms": time, "clock_ms": clock})
    events.append({"type": "end", "outcome": "solved", "time_ms": 0, "clock_ms": clock})
    return [{"n": n, "page": 0, **event} for n, event in enumerate(events)]


class Client:
    def __init__(self, server, token=None):
        self.server, self.token = server, token or secrets.token_hex(24)

    def call(self, path, body=None):
        """The status and the answer, which is parsed if it is JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, content, {"authorization": f"Bearer {self.token}"})
        response = connection.getresponse()
        text, self.headers = response.read().decode(), response.headers
        connection.close()
        return response.status, json.loads(text) if "json" in self.headers.get("content-type", "") else text

    def consent(self, platform_id=""):
        status, session = self.call("/api/consent", {"consent": True, "parameters": {"PROLIFIC_PID": platform_id}})
        assert status == 200, session
        self.name = session["participant"]
        return self

    def send(self, events):
        return self.call("/api/events", {"events": events})

    def play(self, events):
        """Send events that must be accepted, and return the receipt."""
        status, receipt = self.send(events)
        assert status == 200, receipt
        return receipt
