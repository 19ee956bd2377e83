"""Runs survey.py's questionnaire with EDSL, and prints its CPU time: edsl_survey.py BASE_URL SURVEY_JSON."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path


def main(base_url: str, survey_file: Path, home: str) -> None:
    # By default EDSL sends jobs to its maker's service, and fetches prices from there.
    os.environ.clear()
    os.environ.update(
        HOME=home,
        NO_PROXY="*",
        EXPECTED_PARROT_URL=base_url.replace("http://", "https://"),
        EDSL_FETCH_TOKEN_PRICES="False",
        EDSL_SERVICE_RPM_BASELINE="100000000",
        EDSL_SERVICE_TPM_BASELINE="100000000000",
        OPENAI_COMPATIBLE_BASE_URL=base_url,
        OPENAI_COMPATIBLE_API_KEY="local",
    )
    survey = json.loads(survey_file.read_text())
    os.chdir(home)
    from edsl import Agent, AgentList, Model, QuestionMultipleChoice, Survey

    questions = [
        QuestionMultipleChoice(
            question_name=each["id"],
            question_text=each["text"],
            question_options=each["options"],
            include_comment=False,
        )
        for each in survey["questions"]
    ]
    model = Model("model", service_name="openai_compatible")

    def ask(people: list[dict[str, str]]) -> int:
        jobs = Survey(questions).by(AgentList([Agent(traits=person) for person in people])).by(model)
        results = jobs.run(
            disable_remote_inference=True,
            disable_remote_cache=True,
            offload_execution=False,
            stop_on_exception=True,
        )
        return sum(answer is not None for result in results for answer in result.answer.values())

    # The first job imports most of EDSL, which is not counted.
    ask([{"warms": "up"}])
    before = time.process_time()
    answers = ask(survey["people"])
    print(json.dumps({"cpu_s": time.process_time() - before, "answers": answers}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), folder)
