"""Records and replays the answers of MIGraphX, which CI lacks. CONTRIBUTING.md says why."""

import gzip
import json
from pathlib import Path

from tests.differential.client import Framework

FILE = Path(__file__).with_name("migraphx_answers.json.gz")


class Replay:
    """This stands in for a Framework, and gives the recorded answers."""

    def __init__(self):
        stored = json.loads(gzip.decompress(FILE.read_bytes()))
        self.version, self.answers = stored["version"], stored["answers"]

    def answer(self, cases):
        keys = list(map(json.dumps, cases))
        missing = [key for key in keys if key not in self.answers]
        assert not missing, f"no answer is recorded, so run `.ci/run migraphx`: {missing[0]}"
        return [self.answers[key] for key in keys]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        pass


class Recorder(Framework):
    def __init__(self, file):
        super().__init__("migraphx")
        self.file, self.answers = Path(file), {}

    def answer(self, cases):
        answers = super().answer(cases)
        self.answers.update(zip(map(json.dumps, cases), answers, strict=True))
        return answers

    def __exit__(self, *exception):
        super().__exit__(*exception)
        text = json.dumps({"version": self.version, "answers": self.answers}, sort_keys=True)
        self.file.write_bytes(gzip.compress(text.encode(), mtime=0))
