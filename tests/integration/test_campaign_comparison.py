"""Two real campaigns. The second one's generation model is the scripted stand-in, served under another name."""

from campaign_support import Campaigns
from support import scripted_model

from harness.plumbing.local_http import serving


def test_campaigns_with_different_models_are_not_comparable(project):
    campaigns = Campaigns(project)
    campaigns.workload("queue")
    with serving(scripted_model) as url:
        another_model = {
            "POWERCONTEXT_SERVER_INFERENCE_GENERATION_MODEL": "openai-chat:another",
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "sk-b03e6d19c4a7f2850d9b3c61",
        }
        for name, settings in (("old", {}), ("new", another_model)):
            campaigns.create(name, window="1s", plan=[{"workload": "queue"}])
            campaigns.run("run", "--until-done", env=settings).expect(0)
    assert "Passed: 1 of 1" in campaigns.report("new")
    refusal = campaigns.run("compare", "old", "new").expect(2).text
    assert "the generation model differs (scripted, then openai-chat:another)" in refusal
    alike = campaigns.run("compare", "new", "new").expect(0).text
    assert "unchanged" in alike
    assert "could not be checked" not in alike
