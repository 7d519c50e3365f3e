"""Control groups, laid out as the kernel shows them."""

import math

import pytest

from fastclust._runtime import cgroups, job, memory

V1, V2 = "cgroup cgroup rw,cpu,cpuacct,memory", "cgroup2 cgroup2 rw"
V1_GROUPS = "5:cpuset:/other\n4:cpu,cpuacct,memory:/a/b\n0::/elsewhere\n"


@pytest.fixture
def mount(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "_SELF", tmp_path)
    monkeypatch.setattr(cgroups, "cpus", cgroups.cpus.__wrapped__)

    def lay_out(groups, kind, root, files):
        (tmp_path / "cgroup").write_text(groups)
        (tmp_path / "mountinfo").write_text(
            f"30 1 0:9 {root} {tmp_path}/the\\040groups rw shared:9 - {kind}\n"
            f"31 1 0:8 / {tmp_path}/cpuset rw - cgroup cgroup rw,cpuset\n"
        )
        for name, value in files.items():
            path = tmp_path / "the groups" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{value}\n")

    return lay_out


def v1_quota(folder, quota):
    return {f"{folder}cpu.cfs_quota_us": quota, f"{folder}cpu.cfs_period_us": 100}


@pytest.mark.parametrize(
    ("groups", "kind", "root", "files", "cpus"),
    [
        ("0::/", V2, "/", {"cpu.max": "50 100"}, 0.5),
        ("0::/", V2, "/", {"cpu.max": "max 100"}, math.inf),
        ("0::/a/b", V2, "/", {"a/cpu.max": "50 100", "a/b/cpu.max": "300 100"}, 0.5),
        ("0::/../outside", V2, "/", {"cpu.max": "50 100"}, math.inf),
        (V1_GROUPS, V1, "/", v1_quota("a/", 50) | v1_quota("a/b/", -1), 0.5),
        (V1_GROUPS, V1, "/a", v1_quota("", 300) | v1_quota("b/", 50), 0.5),
        (V1_GROUPS, V1, "/a/b", v1_quota("", -1), math.inf),
    ],
)
def test_cpu_quotas(mount, groups, kind, root, files, cpus):
    mount(groups, kind, root, files)
    assert cgroups.cpus() == cpus
    assert 1 <= job.default_workers() <= max(cpus, 1)


def test_version_2_memory(mount):
    stat = "file 2000\nshmem 1000\nactive_file 300\ninactive_file 700\nslab_reclaimable 20"
    files = {"a/memory.max": 9000, "a/b/memory.max": "max"}
    for folder in "a", "a/b":
        files |= {f"{folder}/memory.current": 5000, f"{folder}/memory.stat": stat}
    mount("0::/a/b", V2, "/", files)
    assert memory.available() == 5020


@pytest.mark.parametrize(("hierarchical", "free"), [(1, 5000), (0, 9000)])
def test_version_1_memory(mount, hierarchical, free):
    stat = "hierarchical_memory_limit 9000\ntotal_active_file 300\ntotal_inactive_file 700"
    files = {"memory.use_hierarchy": hierarchical, "memory.stat": stat, "b/memory.stat": stat}
    files |= {"memory.usage_in_bytes": 5000, "b/memory.usage_in_bytes": 1000}
    mount(V1_GROUPS, V1, "/a", files)
    assert memory.available() == free


def test_a_system_without_control_groups(mount):
    assert cgroups.cpus() == math.inf
    assert list(cgroups.free_memory()) == []
