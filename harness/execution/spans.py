"""One run's OpenTelemetry spans, from a tracer provider of our own that exports nowhere."""

from collections.abc import Mapping

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode, set_span_in_context
from pydantic_evals.otel.span_tree import SpanNode

type Attributes = Mapping[str, str | int | None]


class Spans:
    def __init__(self, workload: str) -> None:
        self._exporter = InMemorySpanExporter()
        provider = TracerProvider(ALWAYS_ON, Resource({}), shutdown_on_exit=False)
        provider._disabled = False  # whatever OTEL_SDK_DISABLED says, as our spans are evidence and not telemetry
        provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self._tracer = provider.get_tracer("powercontext-harness")
        self.run = self._tracer.start_span(f"run {workload}", Context(), attributes={"harness.kind": "run"})

    def start(self, kind: str, name: str, parent: Span, attributes: Attributes, at: int | None = None) -> Span:
        known = {key: value for key, value in attributes.items() if value is not None}
        context = set_span_in_context(parent)
        return self._tracer.start_span(
            f"{kind} {name}", context, attributes={"harness.kind": kind, **known}, start_time=at
        )

    def finish(self) -> tuple[SpanNode, ...]:
        self.run.end()
        return tuple(map(SpanNode.from_readable_span, self._exporter.get_finished_spans()))


def end(span: Span, *, failed: bool, at: int | None = None) -> None:
    span.set_status(StatusCode.ERROR if failed else StatusCode.OK)
    span.end(at)
