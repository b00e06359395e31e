from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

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
