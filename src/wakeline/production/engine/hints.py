"""Why a rule cannot see, in the terms of the library that sent the spans."""

_GENAI_OPTIONS = (
    "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only"
)
_OPENINFERENCE = (
    "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables"
)
_OPENAI_SCOPE = "opentelemetry.instrumentation.openai_v2"
_OPENLLMETRY = "set TRACELOOP_TRACE_CONTENT=true"
# How to make a library record content, by the start of its instrumentation scope. The first match counts.
_CONTENT_OPTIONS = {
    "pydantic-ai": "use InstrumentationSettings(include_content=True)",
    "openinference.instrumentation.openai_agents": (
        f"keep RunConfig.trace_include_sensitive_data on, and {_OPENINFERENCE}"
    ),
    "openinference": _OPENINFERENCE,
    "@arizeai/openinference": _OPENINFERENCE,
    _OPENAI_SCOPE: _GENAI_OPTIONS,
    **{
        f"opentelemetry.instrumentation.{name}": _OPENLLMETRY for name in ("openai", "anthropic", "langchain")
    },
    "traceloop": _OPENLLMETRY,
    "@traceloop": _OPENLLMETRY,
    "mcp": "the MCP SDK records none, so set the attribute `gen_ai.tool.call.result` in the tool",
}
_VERCEL_SCOPE = "ai"
_NO_EVALUATIONS = "no evaluations: send `gen_ai.evaluation.result` events"
_ATTRIBUTES = {
    "cascading_error": "`wakeline.confidence` on the span of each step",
    "surface_inconsistency": "`wakeline.request_key` and `wakeline.surface`",
    "explanation_decoupling": "`wakeline.features` and `wakeline.attributions`",
}
_WHY = {
    "quality_drop": f"{_NO_EVALUATIONS}, or set the attribute `wakeline.quality`",
    "proxy_convergence": "needs `gen_ai.evaluation.result` events named proxy and quality",
    "latency_erosion": (
        "needs an evaluation named quality, the attribute `wakeline.fallback`, or `deadline_ms`"
    ),
    "usage_growth": (
        "no span has `gen_ai.usage.input_tokens`; for OpenAI streams, set stream_options.include_usage"
    ),
    **{
        rule: f"no library records what this needs: set the attributes {names}"
        for rule, names in _ATTRIBUTES.items()
    },
}


def hint(rule: str, library: str, *, has_calls: bool, has_content: bool) -> str | None:
    """None where the rule's own words fit spans too."""
    option = next(
        (how for scope, how in _CONTENT_OPTIONS.items() if library.startswith(scope)), _GENAI_OPTIONS
    )
    if library == _VERCEL_SCOPE:
        option = "set recordInputs and recordOutputs in experimental_telemetry"
    if rule in ("distribution_collapse", "refusal", "incomplete_answer"):
        return f"answers are not recorded: {option}"
    if rule == "silent_degradation" and has_calls:
        return f"tool results are not recorded: {option}"
    if rule in ("silent_degradation", "tool_loop", "unused_tool"):
        # By default this library logs its answers, and has no prompts in its spans.
        may_hide = not has_content or library.startswith(_OPENAI_SCOPE)
        return "no span or prompt shows a tool call" + f". If there are tools, {option}" * may_hide
    if rule == "empty_retrieval":
        return "no retriever span shows a document" + f". If there is one, {option}" * (not has_content)
    return _WHY.get(rule)
