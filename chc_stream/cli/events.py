"""`--events`: a line of JSON for each event."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import TextIO

from chc_stream.model import CHC

EVERY = 32  # rows; asking for events makes the learner take in its waiting points, at a cost


class EventLog:
    def __init__(self, model: CHC, file: TextIO | None) -> None:
        self._model, self._file, self._written_to = model, file, model.n_seen

    def write(self) -> None:
        """Write the events that the points since the last call brought."""
        if self._file and self._model.n_seen > self._written_to:
            for event in self._model.events:
                if event.at > self._written_to:
                    line = json.dumps(asdict(event), default=datetime.isoformat)
                    print(line, file=self._file, flush=True)
            self._written_to = self._model.n_seen

    def write_if_due(self) -> None:
        if self._model.n_seen % EVERY == 0:
            self.write()
