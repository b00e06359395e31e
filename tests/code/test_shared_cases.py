"""The synthetic applications and changes in ../shared, each with its right answer."""

import shutil

import pytest

import wakeline
from tests.review.repository import Repository

AUDITS = {
    "after-every-branch": ["dead_code shop.cli.main", "dead_code shop.cli.read_count"],
    "app-named-in-string": ["dead_code shop.prices.show_rounded"],
    "callback-name": ["deep_nesting useCart.useCart.checkOut"],
    "component-kit": ["dead_code cart.oldTotal"],
    "copied-file": ["duplicate_code admin.reports"],
    "copied-folder": ["deep_nesting admin.stock.restock", "duplicate_code admin.late"],
    "copy-size": ["duplicate_code shop.monthly.monthly"],
    "dead-constant": ["dead_code rates.OLD_RATES", "dead_code rates.OldRate"],
    "dead-file": ["dead_code shop.old_reports"],
    "flat-checks": [],
    "glob-import": ["dead_code coupons.oldCoupon"],
    "hook-of-callbacks": [],
    "import-type-argument": ["dead_code cart.total"],
    "inline-svg": [],
    "lazy-import": ["dead_code fees.tieredFee"],
    "markup-component": [],
    "next-app": ["dead_code lib.money.oldPrice"],
    "one-vue-file": ["dead_code units.stones"],
    "orm-relations": [],
    "other-language": ["dead_code cart.cart", "dead_code stock.stock", "dead_code tax.tax"],
    "repeated-choice": [],
    "same-name-method": ["dead_code tool.Cache.flush"],
    "stale-allow": [],
    "tangled-script": ["deep_nesting restock.<module>", "high_complexity restock.<module>"],
    "text-in-function": [],
    "unused-index": ["dead_code fees.index", "dead_code fees.rules.tieredFee"],
    "wrapped-call": [],
}
REVIEWS = {
    "calls-deep-code": [],
    "check-cannot-fail": ["weakened_check"],
    "deleted-test": ["deleted_test"],
    "helper-again": ["duplicate_code"],
    "long-table": [],
    "lowered-threshold": ["weakened_check"],
    "mirrored-file": [],
    "one-more-line": [],
    "other-language": ["dead_code"],
    "own-limits": ["long_method", "weakened_check"],
    "skipped-test": ["skipped_test"],
    "stub": ["stub"],
    "suppression": ["added_suppression"],
    "swallowed-error": ["swallowed_error"],
    "test-without-check": ["test_without_check"],
    "undeclared-import": ["undeclared_import"],
    "weakened-test": ["weakened_test"],
}


@pytest.fixture
def audit_of(shared, tmp_path):
    return lambda case, **options: wakeline.audit(
        shutil.copytree(shared / "cases/code" / case, tmp_path / "app"), cache=False, **options
    )


@pytest.mark.parametrize("case", AUDITS)
def test_audit(audit_of, case):
    result = audit_of(case)
    assert sorted(f"{finding.rule} {finding.symbol}" for finding in result.findings) == AUDITS[case]
    assert result.coverage.parsed == result.coverage.files


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            "copy-size",
            "30 code lines of monthly are repeated in shop.yearly.yearly, and 12 of them in shop.d",
        ),
        ("copied-folder", "3 files in admin/ are largely the same as in store/"),
        ("copied-file", "admin/reports.py is largely the same as store/reports.py"),
    ],
)
def test_the_size_of_a_copy_is_true_of_the_place(audit_of, case, message):
    assert audit_of(case, select="duplicate_code").findings[0].message.startswith(message)


def test_a_stale_allowance_is_named_and_fails_no_gate(audit_of):
    result = audit_of("stale-allow", fail_on="any")
    assert "'shop.cart -> shop.mail' is stale" in result.coverage.notes[0]
    assert result.failed_gates == result.unjudged_gates == []


@pytest.mark.parametrize("case", REVIEWS)
def test_review(shared, tmp_path, case):
    source = shared / f"cases/code/review-{case}"
    Repository(shutil.copytree(source / "before", tmp_path / "app"), {})
    review = wakeline.review(
        shutil.copytree(source / "change", tmp_path / "app", dirs_exist_ok=True), base="main"
    )
    assert sorted(finding.rule for finding in review.findings) == REVIEWS[case]
    assert review.verdict == ("warn" if REVIEWS[case] else "pass")
    assert bool(review.failed_gates) == (case == "own-limits")
