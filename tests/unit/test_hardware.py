"""What nvidia-smi says of a host, and the gates that judge it."""

import pytest
from ansible_collections.modelops.vllm.plugins.module_utils._base.errors import Refusal
from ansible_collections.modelops.vllm.plugins.module_utils._gates import gpus_gate
from ansible_collections.modelops.vllm.plugins.module_utils._host import gpus, machine, topology
from ansible_collections.modelops.vllm.plugins.module_utils._host.hardware import Hardware
from ansible_collections.modelops.vllm.plugins.module_utils._service.placement import Policy, choose_gpus
from ansible_collections.modelops.vllm.plugins.module_utils._spec.layout import Layout
from support import DATA, builders, needs_data

HEALTHY = {"iommu": "off", "shm_free_mib": 64000, "compilers": {}}


def cards(link=lambda a, b: "NODE" if a // 4 == b // 4 else "SYS", details="600, Disabled, N/A, N/A", **changes):
    found = gpus.parse("\n".join(f"{n}, GPU-{n}, NVIDIA RTX PRO 6000, 97887, 2, 12.0, 580.9" for n in range(8)), "")
    for gpu in found:
        gpus.add_details(gpu, {"pstate": "P0", **dict(zip(gpus.DETAILS[2:], details.split(", ")))})
    rows = ("\t".join([f"GPU{a}", *(" X " if a == b else link(a, b) for b in range(8)), "0-7", "1"]) for a in range(8))
    gpus.add_topology(found, "\t\x1b[4mGPU0\tGPU1\tCPU Affinity\x1b[0m\n" + "\n".join(rows))
    found[1].update(changes)
    return found


def judged(found, layout="tp4", serve=None, env=None, **host):
    checks = gpus_gate.run(Hardware(found, {**HEALTHY, **host}), Layout.parse(layout), serve or {}, env or {}, ["ours"])
    return {each["name"]: each["status"] for each in checks if each["status"] != "pass"}


def held_by(name):
    return [{"pid": 7, "name": "python", "unit": name, "memory_mib": 9}]


@pytest.mark.parametrize(
    ("found", "more", "objections"),
    [
        (cards(), {}, {}),
        (cards(name="NVIDIA B200"), {}, {"cards": "warn"}),
        (cards(memory_mib=None), {}, {"cards": "warn"}),
        (cards(mig=True), {}, {"mig": "warn"}),
        (cards(details="600, Enabled, N/A, N/A"), {}, {"mig": "fail"}),
        (cards(holders=held_by("ours")), {"layout": "2xtp4"}, {}),
        (cards(holders=held_by("theirs")), {}, {"users": "warn"}),
        (cards(holders=held_by("theirs")), {"layout": "2xtp4"}, {"users": "fail"}),
        (
            cards(lambda a, b: "NV18", "700, Disabled, Completed, Success"),
            {"layout": "tp8", "iommu": "translating"},
            {},
        ),
        (cards(lambda a, b: "NV18", "700, Disabled, In Progress, N/A"), {"layout": "tp1"}, {"fabric": "fail"}),
        (cards(), {"layout": "tp8"}, {"topology": "warn"}),
        (cards(), {"iommu": "translating"}, {"iommu": "warn"}),
        (cards(), {"iommu": "translating", "env": {"NCCL_P2P_DISABLE": "1"}}, {"iommu": "warn"}),
        (
            cards(),
            {"iommu": "translating", "env": {"NCCL_P2P_DISABLE": 1}, "serve": {"disable-custom-all-reduce": True}},
            {},
        ),
        (cards(), {"iommu": None}, {"iommu": "skipped"}),
        (cards(), {"shm_free_mib": 64}, {"shm": "fail"}),
        (cards(), {"shm_free_mib": 64, "layout": "8xtp1"}, {}),
    ],
)
def test_the_host_gate(found, more, objections):
    assert judged(found, **more) == objections


@pytest.mark.parametrize(("kind", "mode"), [("DMA-FQ", "translating"), ("identity", "passthrough"), (None, "off")])
def test_the_iommu_mode_is_that_of_the_cards_own_group(tmp_path, monkeypatch, kind, mode):
    monkeypatch.setattr(machine, "PCI_DEVICES", tmp_path)
    assert machine.survey(["00000000:3D:00.0"])["iommu"] is None
    (group := tmp_path / "0000:3d:00.0/iommu_group").mkdir(parents=True)
    if kind:
        (group / "type").write_text(f"{kind}\n")
    assert machine.survey(["00000000:3D:00.0"])["iommu"] == mode


def test_a_replica_gets_cards_that_are_wired_together_whatever_their_numbers():
    interleaved = cards(lambda a, b: "PIX" if a % 2 == b % 2 else "SYS")
    assert choose_gpus(Layout.parse("2xtp4"), interleaved, None, Policy())[0] == [[0, 2, 4, 6], [1, 3, 5, 7]]
    assert choose_gpus(Layout.parse("tp4"), cards(mig=True), None, Policy())[0] == [[4, 5, 6, 7]]


def test_side_by_side_is_not_bought_with_a_replica_across_sockets():
    current = builders.deployment(replicas=builders.replicas("old", gpus=[0, 4]))
    assert choose_gpus(Layout.parse("tp4"), cards(), current, Policy()) == ([[0, 1, 2, 3]], True)


@pytest.mark.parametrize("name", ["8x-b300", "8xB300", " 8x B300 "])
def test_hardware_by_name(name):
    hardware = Hardware.parse(name)
    assert (len(hardware.gpus), round(hardware.memory_bytes / 2**30, 2), hardware.capability) == (8, 267.69, 103)


@pytest.mark.parametrize(
    ("given", "said"),
    [("8x-b30", "Did you mean 'b300'"), ("b300", "a count"), ("0x-b300", "a count"), ({}, "gpu_facts")],
)
def test_hardware_that_is_not_understood(given, said):
    with pytest.raises(Refusal, match=said):
        Hardware.parse(given)


@pytest.mark.parametrize("gap", ["\t", "    "], ids=["as printed", "as pasted"])
@pytest.mark.parametrize(("within", "islands"), [("NV", [[0, 1], [2], [3]]), ("PXB", [[0, 1], [2, 3]])])
def test_a_topology_with_network_cards_and_a_legend(gap, within, islands):
    table = """;GPU0;GPU1;GPU2;GPU3;NIC0;CPU Affinity;NUMA Affinity;GPU NUMA ID
GPU0; X ;NV18;SYS;SYS;PIX;0-7,16-23;0;N/A
GPU1;NV18; X ;SYS;SYS;NODE;0-7,16-23;0;N/A
GPU2;SYS;SYS; X ;PIX;SYS;8-15;1;N/A
GPU3;SYS;SYS;PIX; X ;SYS;8-15;N/A;N/A
NIC0;PIX;NODE;SYS;SYS; X

Legend:
  X = Self
"""
    links, nodes = topology.parse(table.replace(";", gap))
    assert (topology.islands(links, within), nodes) == (islands, {0: 0, 1: 0, 2: 1})


@needs_data
@pytest.mark.parametrize(
    ("sample", "within", "sizes", "last_node"),
    [
        ("4x_rtxpro6000_direct.pasted", "PXB", [1] * 4, None),
        ("8x_b200_dgx.pasted", "NV", [8], 3),
        ("8x_b300.pasted", "NV", [8], 0),
        ("8x_rtxpro6000_server_direct_2numa.raw", "NODE", [4, 4], 1),
        ("8x_rtxpro6000_server_switch_pairs.raw", "PXB", [2] * 4, 1),
        ("8x_rtxpro6000_switch_tree.pasted", "PXB", [4, 4], None),
        ("8x_rtxpro6000_two_switches.pasted", "PIX", [4, 4], None),
    ],
)
def test_real_topologies(sample, within, sizes, last_node):
    links, nodes = topology.parse((DATA / f"nvidia-smi/topo_{sample}.txt").read_text())
    assert ([len(group) for group in topology.islands(links, within)], nodes.get(7)) == (sizes, last_node)
