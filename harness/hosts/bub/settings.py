"""The environment that Bub and the plugin start with. Nothing else of the harness's environment reaches them."""

from harness.catalog.fields import MemoryEvaluation
from harness.config import SCRIPTED, Config
from harness.hosts.bub.providers import BubProviders
from harness.hosts.host import AgentRun
from harness.system import budgets

_PLUGIN_PREFIX = "POWERCONTEXT_BUB_"
_SET_BY_THE_HARNESS = ("BASE_URL", "API_TOKEN", "SCOPE_ID", "CAPTURE_")
TIMEOUT_VARIABLE = f"{_PLUGIN_PREFIX}TIMEOUT"
NEXT_TURN_VARIABLE = "HARNESS_NEXT_TURN_URL"  # guest/runner.py reads it
CAPTURE_LOG = "powercontext-capture.jsonl"


class BubSettings(BubProviders):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.plugin_variables = config.prefixed(_PLUGIN_PREFIX, without=_SET_BY_THE_HARNESS)

    def for_run(self, run: AgentRun) -> dict[str, str]:
        workload, execution = run.workload, run.workload.execution
        seconds = budgets.request_seconds(self.config)
        settings = {
            **({TIMEOUT_VARIABLE: f"{seconds:g}"} if seconds else {}),
            **self.plugin_variables,
            **{_PLUGIN_PREFIX + name: value for name, value in workload.plugin_settings.items()},
            **({NEXT_TURN_VARIABLE: run.next_turn_url} if run.next_turn_url else {}),
            "BUB_MAX_STEPS": str(execution.max_steps),
            "BUB_MAX_TOKENS": str(execution.max_tokens),
            "POWERCONTEXT_BUB_BASE_URL": run.gateway_url,
            "POWERCONTEXT_BUB_API_TOKEN": run.token,
            "POWERCONTEXT_BUB_SCOPE_ID": run.scope_id,
            "POWERCONTEXT_BUB_CAPTURE_LOG": f"/logs/agent/{CAPTURE_LOG}",
        }
        if (
            evaluation := MemoryEvaluation(capture_events=True)
            if workload.is_paired
            else workload.judges_memory and workload.wants
        ):
            settings |= {
                "POWERCONTEXT_BUB_CAPTURE_EVENTS": str(evaluation.capture_events).lower(),
                "POWERCONTEXT_BUB_CAPTURE_CHECKPOINT_EVERY": str(evaluation.checkpoint_every_events),
                "POWERCONTEXT_BUB_CAPTURE_MAX_BYTES": str(evaluation.max_event_bytes),
            }
        if run.model == SCRIPTED:
            settings |= {"BUB_MODEL": f"openai:{SCRIPTED}", "BUB_API_BASE": run.model_url, "BUB_API_KEY": run.token}
        elif run.model:
            settings |= self.for_sandbox(run.model_url, run.token)
        if not run.has_plugin:
            return {name: value for name, value in settings.items() if not name.startswith(_PLUGIN_PREFIX)}
        return settings
