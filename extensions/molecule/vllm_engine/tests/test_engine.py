from lab.drive import shell
from lab.roles import HOST, converge

ENGINES = "/opt/modelops-vllm/engines"


def engines():
    return shell(HOST, f"ls -d {ENGINES}/*/").split()


def ask(engine, code):
    return shell(HOST, f"cd /; runuser -u vllm -- {engine}bin/python -c '{code}'")


def test_the_service_account_can_run_the_engine_and_cannot_change_it():
    (engine,) = engines()
    assert ask(engine, "import vllm; print(vllm.__version__)") == "0.0.1+standin"
    # uv leaves its own lock file open to all.
    assert shell(HOST, f"cd /; runuser -u vllm -- find {engine} -writable -not -path {engine}.lock") == ""
    assert shell(HOST, f"find {engine} -path '*/vllm/__pycache__/cli.*.pyc'"), "its bytecode was not compiled"


def test_a_pin_makes_a_second_engine_and_leaves_the_first_alone():
    (first,) = engines()
    run = converge("vllm_engine", vllm_engine_pins=["six==1.16.0"])
    assert run.status == 0, run
    (second,) = set(engines()) - {first}
    assert second.rstrip("/") in run.output
    assert ask(second, "import six; print(six.__version__)") == "1.16.0"
    assert ask(first, 'import importlib.util as u; print(u.find_spec("six"))') == "None"
    shell(HOST, f"rm -r {second}")


def test_an_edited_engine_is_refused():
    (engine,) = engines()
    added = shell(HOST, f"echo {engine}lib/*/site-packages/vllm") + "/patch.py"
    shell(HOST, f"touch {added}")
    run = converge("vllm_engine")
    shell(HOST, f"rm {added}")
    assert (run.status != 0, "vllm/patch.py (added)" in " ".join(run.output.split())) == (True, True), run
