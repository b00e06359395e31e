"""A review as one offline page."""

from functools import partial

from wakeline.joins.review_result import Review
from wakeline.report.page.render import render_page
from wakeline.report.review import wording
from wakeline.report.score import wording as run_wording
from wakeline.report.score.run_view import SCORECARD_STYLES, scorecard_html

_TONES = {"fail": "bad", "warn": "warn", "pass": "good", "error": "bad", "warning": "warn", "info": "info"}


def render(review: Review) -> str:
    writers = {wording.call_of(one.written_by): one.written_by for one in review.findings if one.written_by}
    return render_page(
        "review/page.html",
        title=f"Review: {review.verdict}",
        charts=False,
        styles=[*SCORECARD_STYLES, "review/page.css"],
        review=review,
        calls=list(writers),
        writers=list(writers.values()),
        wording=wording,
        run_wording=run_wording,
        scorecard_html=scorecard_html,
        place=partial(wording.place, review),
        tones=_TONES,
    )
