import re
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data_snapshot import get_snapshot

from wakeline.core.prices import PriceList, Rates


@pytest.mark.parametrize("model", ["claude-opus-4-6", "claude-sonnet-4-5", "gpt-5.5", "deepseek-chat"])
@pytest.mark.parametrize("prompt", [1000, 200_000, 200_001, 400_000])
@pytest.mark.parametrize("when", ["2026-02-10T03:00", "2026-02-10T20:00", "2026-11-01T12:00"])
def test_a_request_costs_what_the_library_says(model, prompt, when):
    at = datetime.fromisoformat(when).replace(tzinfo=UTC)
    usage = Usage(input_tokens=prompt, cache_read_tokens=900, output_tokens=50)
    expected = float(calc_price(usage, model, genai_request_timestamp=at).total_price)
    for _ in ("from the library", "from the cache"):
        prices = PriceList().prices(model, prompt, at.timestamp())
        assert (prompt - 900) * prices.input + 900 * prices.cache_read + 50 * prices.output == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    "name",
    [
        "openrouter/anthropic/claude-haiku-4.5",
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "Claude-Haiku-4-5",
    ],
)
def test_a_gateways_spelling_is_the_same_model(name):
    prices = PriceList().prices(name)
    assert (prices.input, prices.cache_write, prices.cache_write_1h) == pytest.approx((1e-6, 1.25e-6, 2e-6))


def test_an_unknown_model_has_no_price_until_the_settings_give_one():
    assert PriceList().prices("acme-large") is None
    assert PriceList({"Acme-Large": Rates(input=2, output=8)}).prices("acme-large").cache_read == 2e-6


def library_names():
    for provider in get_snapshot().providers:
        for model in provider.models:
            name = model.id.lower()
            yield from (name, re.sub(r"-(20\d\d)-(\d\d)-(\d\d)", r"-\1\2\3", name), f"{name}-next")


def test_every_listed_model_is_priced_as_if_the_library_had_been_imported(monkeypatch):
    def table():
        prices = PriceList(cache=False)
        requests = [(1000, 1.7e9), (300_000, 1.8e9), (1000, 1.8e9 + 12 * 3600)]
        return {
            name: [prices.prices(name, *request) for request in requests] for name in set(library_names())
        }

    ours = table()
    monkeypatch.setattr("wakeline.core.price_data._providers", dict)  # as with a release of another form
    assert ours == table()
    assert sum(rows[0] is not None for rows in ours.values()) > 500


def test_a_price_is_found_without_the_librarys_slow_import():
    script = (
        "import sys; from wakeline.core.prices import PriceList;"
        "print(bool(PriceList(cache=False).prices('gpt-5')), 'pydantic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "False"]
