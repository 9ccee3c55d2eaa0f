"""The environment that Bub and the plugin start with. Nothing else of the harness's environment reaches them."""

from harness.catalog.fields import MemoryEvaluation
from harness.config import PLUGIN_PREFIX, SCRIPTED
from harness.execution.conditions import Conditions
from harness.execution.gateway import MODEL_PATH
from harness.execution.request import RunRequest
from harness.hosts.bub.logs import CAPTURE_LOG
from harness.hosts.bub.providers import BubSettings
from harness.system import budgets


def agent_settings(
    request: RunRequest, conditions: Conditions, gateway: str, token: str, scope_id: str
) -> dict[str, str]:
    workload = request.workload
    execution, model = workload.execution, conditions.agent_model(workload)
    settings = {
        **budgets.for_plugin(conditions.config),
        **conditions.config.plugin_settings,
        "BUB_MAX_STEPS": str(execution.max_steps),
        "BUB_MAX_TOKENS": str(execution.max_tokens),
        "POWERCONTEXT_BUB_BASE_URL": gateway,
        "POWERCONTEXT_BUB_API_TOKEN": token,
        "POWERCONTEXT_BUB_SCOPE_ID": scope_id,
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
    if model == SCRIPTED:
        settings |= {"BUB_MODEL": f"openai:{SCRIPTED}", "BUB_API_BASE": gateway + MODEL_PATH, "BUB_API_KEY": token}
    elif model:
        settings |= BubSettings(conditions.config).for_sandbox(gateway + MODEL_PATH, token)
    if request.arm == "off":
        return {name: value for name, value in settings.items() if not name.startswith(PLUGIN_PREFIX)}
    return settings
