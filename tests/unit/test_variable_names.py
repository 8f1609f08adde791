import pytest
from ansible_collections.modelops.vllm.plugins.plugin_utils import _variable_names as names
from support import PUBLIC_VARIABLES

KNOWN = list(PUBLIC_VARIABLES)
THEIRS = [
    "vllm_model_name",
    "vllm_model_tokenizer",
    "vllm_service_user",
    "vllm_service_port",
    "vllm_port",
    "vllm_host_ip",
]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("tp", "-e layout=tp4"),
        ("TP", "-e layout=tp4"),
        ("tensor-parallel-size", "-e layout=tp4"),
        ("replicas", "2xtp4"),
        ("max_model_len", '{"vllm_pivot_extra_serve": {"max-model-len": '),
        ("vllm_max_model_len", '"max-model-len"'),
        ("vllm_pivot_max_num_seqs", '"max-num-seqs"'),
        ("gpus", "vllm_service_gpus="),
        ("vllm_version", "engine="),
        ("vllm_model", "'model'"),
        ("Model", "'model'"),
        ("modle", "'model'"),
        ("layuot", "'layout'"),
        ("engin", "'engine'"),
        ("vllm_gateway_key", "'vllm_gateway_api_key'"),
        ("vllm_pivot_take_over", "'vllm_service_take_over'"),
        ("vllm_pivot_max_host", "'vllm_pivot_max_hosts'"),
    ],
)
def test_an_extra_variable_that_means_a_setting_gets_the_right_way(name, advice):
    assert advice in names.on_command_line(name, KNOWN)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("vllm_gatway_api_key", "vllm_gateway_api_key"),
        ("vllm_gateway_apikey", "vllm_gateway_api_key"),
        ("vlm_pivot_batches", "vllm_pivot_batches"),
        ("vllm_pivot_batch", "vllm_pivot_batches"),
        ("vllm_service_gpu", "vllm_service_gpus"),
        ("vllm_model_cachedir", "vllm_model_cache_dir"),
    ],
)
def test_a_slip_is_named_wherever_it_is_set(name, meant):
    assert names.anywhere(name, KNOWN) == names.on_command_line(name, KNOWN) == f"Did you mean '{meant}'?"


@pytest.mark.parametrize(
    "name", ["port", "env", "mode", "models", "target", "first", "ticket", "awx_job_id", "vllm_awx_image"]
)
def test_other_extra_variables_are_left_alone(name):
    assert names.on_command_line(name, KNOWN) == ""


@pytest.mark.parametrize(
    "name", [*THEIRS, "tp", "max_model_len", "vllm_model", "vllm_pivot_fit_result", "__vllm_pivot"]
)
def test_the_inventorys_own_and_other_roles_are_left_alone(name):
    assert names.anywhere(name, KNOWN) == ""
