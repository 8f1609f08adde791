"""The real CPU engine, from an environment to an image and back."""

from lab.client import ask
from lab.drive import gateway
from lab.wheels import REAL

PROFILE = "repo: HuggingFaceTB/SmolLM2-135M-Instruct\nengine: {}\nserve: {{max-model-len: 2048}}\n"


def test_a_host_goes_to_an_image_and_back_and_a_moved_tag_waits_until_it_is_asked_for(registry, tmp_path):
    host, profile = registry.host, tmp_path / "imaged.yml"
    # The scripted engine's scores are no reference for a real one.
    first = registry.run(
        "pivot",
        engine=f"/srv/wheels/{REAL.name}",
        vllm_pivot_smoke={"new_reference": True, "checks": ["fact", "drift"]},
    )
    assert first.outcomes == ["switched"], first
    environment = registry.engine
    registry.build()
    profile.write_text(PROFILE.format(tag := registry.push("moving")))

    run = registry.run("pivot", model=str(profile))
    assert run.outcomes == ["switched"], run
    gates = {gate: {each["name"]: each["status"] for each in it} for gate, it in run.hosts[host.name]["gates"].items()}
    assert [gates["model"]["architecture"], gates["smoke"]["drift"], gates["bench"]["requests"]] == ["pass"] * 3
    assert "importing vLLM while" in run.output
    assert "from the beginning" not in run.output
    pulled = registry.engine
    assert (pulled["version"], ask(gateway(host)).source) == (environment["version"], "imaged")

    registry.build(has_engine=False)
    registry.push("moving")
    assert registry.run("pivot", model=str(profile)).outcomes == ["unchanged"]
    asked = registry.run("pivot", model=str(profile), engine=tag)
    assert "has no vLLM" in " ".join(asked.output.split()), asked
    assert registry.engine == pulled

    assert (back := registry.run("rollback")).outcomes == ["switched"], back
    assert (registry.engine, ask(gateway(host)).source) == (environment, "smollm2-135m")
