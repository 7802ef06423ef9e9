"""Runs cases in a framework, out of the tests' process. It does not need pyslice.

Each line of standard input is a batch of cases, and is answered by one line. A batch runs in a
fork, so that a crash costs one case and no second import.
"""

import importlib
import json
import os
import resource
import signal
import sys

CPU_SECONDS_A_STEP = 60
MEMORY_LIMIT = 6 << 30  # An overflowed size must fail to allocate, not fill the machine.


def answer_in_child(framework, cases, channel):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_A_STEP)
    answers = framework.chain_answers if "steps" in cases[0] else framework.answers
    for number, aspect, answer in answers(cases):
        print(json.dumps([number, aspect, answer]), file=channel, flush=True)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_A_STEP)


def fork_and_collect(framework, cases, answers):
    """Run the cases in a child, and fill `answers` as far as the child gets."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        status = 1
        try:
            answer_in_child(framework, cases, os.fdopen(writer, "w"))
            status = 0
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    os.close(writer)
    number = -1
    with os.fdopen(reader) as channel:
        for line in channel:
            number, aspect, answer = json.loads(line)
            answers[number][aspect] = answer
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code > 0 or (code < 0 and number < 0):
        raise SystemExit(f"the adapter failed with status {code}, near {cases[max(number, 0)]}")


def main(dialect):
    # Frameworks print freely, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    framework = importlib.import_module(f"tests.differential.frameworks.{dialect}")
    print(json.dumps(framework.VERSION), file=replies, flush=True)
    for line in sys.stdin:
        cases = json.loads(line)
        answers = [{} for _ in cases]
        while left := [n for n, answer in enumerate(answers) if not answer.get("value")]:
            fork_and_collect(framework, [cases[n] for n in left], [answers[n] for n in left])
        print(json.dumps(answers), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
