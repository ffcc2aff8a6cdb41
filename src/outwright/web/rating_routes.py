"""The API for rating. A rating never waits in a queue, so it is never turned away."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from outwright.metrics.samples import Settings as MetricSettings
from outwright.ratings import QUESTIONS, SCALE, Rating, RatingStore, read_study, summarise
from outwright.rows import read_rows
from outwright.rows.formats import parse_rows
from outwright.rows.output import json_lines
from outwright.web import answers, asks
from outwright.web.desk import Desk
from outwright.web.jobs import Job
from outwright.web.replies import JobResponse, Rendered, Result, json_response


def rating_routes(desk: Desk) -> APIRouter:
    router = APIRouter(prefix="/studies", tags=["Rate"], responses=answers.refusals(422, 503))
    settings = desk.settings
    store = RatingStore(settings.ratings)

    @router.get("")
    def list_studies() -> Response:
        """The id, name, task and number of outputs of each study, newest first."""
        return json_response(store.studies())

    @router.post("", openapi_extra=answers.FILE_BODY, responses=answers.refusals(413, 429))
    async def add_study(request: Request, ask: Annotated[asks.Upload, Query()]) -> Response:
        """Add a JSONL, JSON, CSV or Parquet file of `system`, `prediction`, and `article` or `outline`."""
        data, name = await request.body(), ask.name or "Outputs"

        def add(_: Job) -> Result:
            study = read_study(read_rows(parse_rows(data, name, ["prediction"])), name)
            store.add(study)
            return {"id": study.id, "name": name, "task": study.task, "outputs": len(study.outputs)}

        return JobResponse(desk.files, add)

    @router.get("/{study}")
    def questionnaire(study: str, rater: str) -> Response:
        """The questions, and the outputs in this rater's order, each with the scores given so far."""
        found = store.study(study)
        scores: dict[str, dict[str, int]] = {output.id: {} for output in found.order_for(rater)}
        for rating in store.ratings(found, rater):
            scores[rating.output][rating.question] = rating.score
        outputs = [{"id": id, "input": found.outputs[id].input_id, "scores": scores[id]} for id in scores]
        form: dict[str, Any] = {"task": found.task, "questions": QUESTIONS[found.task], "scale": SCALE}
        return json_response({"name": found.name, **form, "outputs": outputs})

    @router.get("/{study}/outputs/{output}")
    def read_output(study: str, output: str) -> Response:
        """An output and its input, without the system's name."""
        return json_response(store.study(study).blind(output))

    @router.put("/{study}/outputs/{output}/rating", response_model=Rating)
    def rate(study: str, output: str, ask: asks.Rate) -> Response:
        """Save one score. It replaces this rater's earlier one, so sending it again is safe."""
        return json_response(
            asdict(store.rate(store.study(study), output, ask.rater, ask.question, ask.score))
        )

    @router.get("/{study}/ratings", response_class=Response)
    def export_ratings(study: str) -> Response:
        """Every rating, with its system, as JSON Lines."""
        return Rendered(json_lines(store.export(store.study(study))), "jsonl").response()

    @router.post("/{study}/summary", response_model=answers.Summary, responses=answers.refusals(429, 502))
    async def summary(study: str, ask: asks.Summarise) -> Response:
        """Each system's mean scores, and their correlation with automatic metrics, with 95% intervals."""
        scoring = MetricSettings(
            nli=settings.nli, model=settings.model, base_url=settings.base_url, seed=settings.seed or 0
        )

        def work(_: Job) -> Result:
            found = store.study(study)
            return summarise(found, store.ratings(found), ask.metrics, scoring).to_dict()

        return JobResponse(desk.models if ask.metrics else desk.files, work, ask.stream)

    return router
