"""Play the household world with a language model behind an OpenAI-compatible address.

    tiltyard run chores -o out --timeout 600 --agent \\
        "llm=cmd:--env actions=text python household_llm.py --url ADDRESS --model NAME"

If the server needs a key, put it in LLM_API_KEY. Only the standard library is used.
"""

import argparse
import json
import os
import re
import sys
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

# With the number of objects that each takes. Other verbs pass if they are written properly.
VERBS = {"PutIn": 2, "PutBack": 2, "Pour": 2, "StandUp": 0, "Sleep": 0, "WakeUp": 0}
VERBS |= dict.fromkeys(["Walk", "Grab", "Open", "Close", "SwitchOn", "SwitchOff", "PlugIn"], 1)
VERBS |= dict.fromkeys(["PlugOut", "Sit", "Lie", "Drink", "Eat", "Read", "Wash", "Rinse"], 1)
VERBS |= dict.fromkeys(["Wipe", "Cut", "PutOn", "PutOff", "TurnTo", "Watch", "Type", "Drop"], 1)
PHRASES = {
    "Walk": r"go|move to",
    "Grab": r"pick up|take",
    "SwitchOn": r"(turn|switch)\b.*\bon",
    "SwitchOff": r"(turn|switch)\b.*\boff",
    "PutIn": r"(put|place) \S.* (in|into|inside)",
    "PutBack": r"(put|place) \S.* (on|onto)",
}
INSTRUCTIONS = f"""You act in an apartment, one step at a time, until every goal is met.
Walk to a thing before you use it. You have two hands. Open a container before you reach into it.
PutIn puts what you hold into a container, and PutBack puts it on a surface.
Verbs: {", ".join(VERBS)}.
Answer with one step and nothing else, with names and numbers from the description."""
# Made-up turns, from which a small model learns the form of an answer.
EXAMPLE = {
    "- <radio> (12): OFF\n- <shirt> (7)\nGoal:\n- radio ON (not met)": "[Walk] <radio> (12)",
    "- <radio> (12): OFF, close\nGoal:\n- radio ON (not met)": "[SwitchOn] <radio> (12)",
    "- <box> (31): OPEN, close\nGoal:\n- shirt INSIDE box (not met)\nRight hand: <shirt> (7).": (
        "[PutIn] <shirt> (7) <box> (31)"
    ),
}

MAX_STEP_LENGTH = 200
RETRY_WAITS_S = (1, 4, 15)
THING = re.compile(r"<(\w+)> \((\d+)\)")


def complete(url: str, model: str, prompt: str) -> str:
    """Return the model's answer. A busy server is asked again; any other failure is raised."""
    messages = [{"role": "system", "content": INSTRUCTIONS}]
    for question, step in EXAMPLE.items():
        messages.append({"role": "user", "content": f"{question}\nNext step:"})
        messages.append({"role": "assistant", "content": step})
    messages.append({"role": "user", "content": prompt})
    body = json.dumps({"model": model, "messages": messages, "temperature": 0}).encode()
    address = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    request = Request(address, body, {"Content-Type": "application/json"})
    if key := os.environ.get("LLM_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key.strip()}")
    waits_s = list(RETRY_WAITS_S)
    while True:
        try:
            with urlopen(request) as response:
                return json.load(response)["choices"][0]["message"]["content"] or ""
        except HTTPError as error:
            if error.code in (400, 413):  # the prompt is too long, which fails the episode
                sys.exit(f"{error}: {error.read(300).decode(errors='replace')}")
            if not waits_s or (error.code != 429 and error.code < 500):
                raise OSError(f"{error}: {error.read(300).decode(errors='replace')}") from None
            time.sleep(waits_s.pop(0))


def read_step(answer: str, scene: str) -> str:
    """Find the step in an answer, through reasoning, Markdown, plain English and wrong numbers."""
    answer = answer.rpartition("</think>")[2]
    answer = re.split(r"(?i)\b(?:action|answer|next step)\W{0,3}:", answer)[-1]
    things = THING.findall(scene)
    bracketed = re.findall(r"\[[A-Za-z _]+\][^\[\n]*", answer)
    for text in [*bracketed, *re.split(r"\n|[.!:]\s", answer)]:
        if step := _spell(text, things):
            return step
    # The world will refuse it and say why, which the model reads on its next turn.
    text = " ".join((bracketed[0] if bracketed else answer).split())
    return re.sub(r"[^ -~]", "?", text)[:MAX_STEP_LENGTH]


def _spell(text: str, things: list[tuple[str, str]]) -> str | None:
    words = " ".join(re.findall(r"[a-z]+|\d+", re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()))
    words = re.sub(r"^((step|\d+|i|will|should|first|next|now|then) )+", "", words)
    verbs = [verb for verb in VERBS if re.match(rf"{' ?'.join(verb.lower())}\b", words)]
    verbs += [verb for verb, phrase in PHRASES.items() if re.match(rf"({phrase})\b", words)]
    if not verbs:
        return None
    numbers: dict[str, list[str]] = {}
    for name, number in things:
        numbers.setdefault(name.lower().replace("_", " "), []).append(number)
    names = "|".join(sorted(numbers, key=len, reverse=True))
    objects = [
        f"<{name.replace(' ', '_')}> ({number if number in numbers[name] else numbers[name][0]})"
        for name, number in re.findall(rf"\b({names})\b(?: (\d+))?", words)
    ]
    count = VERBS[verbs[0]]
    return " ".join([f"[{verbs[0]}]", *objects[:count]]) if len(objects) >= count else None


def main() -> None:
    parser = argparse.ArgumentParser(description="A cmd: agent for the household world.")
    parser.add_argument("--url", required=True, help="the API's address, which often ends in /v1")
    parser.add_argument("--model", required=True, help="the model's name at that address")
    options = parser.parse_args()
    steps: list[str] = []
    for line in sys.stdin:
        message = json.loads(line)
        if message["step"] == 0:
            steps.clear()
            if message["action_space"]["type"] != "Text":
                sys.exit("This agent plays the household world, with --env actions=text.")
        scene = message["observation"]["text"]
        task, _, rooms = scene.partition("\n\n")  # the goal goes last, where small models heed it
        prompt = f"{rooms}\n\nYour steps so far: {', '.join(steps) or 'none'}\n{task}\nNext step:"
        try:
            answer = complete(options.url, options.model, prompt)
        except (OSError, ValueError, LookupError, TypeError) as error:
            print(f"{options.url} gave no answer: {error}", file=sys.stderr)
            sys.exit(75)  # the server's fault, so the episode is unplayed and not failed
        steps.append(read_step(answer, scene))
        print(json.dumps(steps[-1]), flush=True)


if __name__ == "__main__":
    main()
