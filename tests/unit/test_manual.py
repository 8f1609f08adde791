"""The manual's generated page is current, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest
import yaml
from ansible_collections.modelops.vllm.plugins.module_utils._gates.diagnose.rules import RULES
from support import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_page_of_failures_is_current():
    page = (CHECKOUT / "docs/failures.md").read_text()
    fresh = subprocess.check_output([sys.executable, CHECKOUT / "scripts/failures_page.py"], text=True)
    assert page == fresh, "Run `make generated`."
    assert re.findall(r"^\| `(\w+)`", page, re.MULTILINE) == [rule.kind for rule in RULES]


def test_the_page_of_variables_is_current():
    fresh = subprocess.check_output([sys.executable, CHECKOUT / "scripts/variables_page.py"], text=True)
    assert (CHECKOUT / "docs/variables.md").read_text() == fresh, "Run `make generated`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links(page)]
    assert [
        (path.name, anchor) for path, anchor in targets if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []


def test_the_readme_names_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} - {path for path, _anchor in links(PAGES[0])} == set()


def test_the_changelog_ends_at_this_version():
    releases = yaml.safe_load((CHECKOUT / "changelogs/changelog.yaml").read_text())["releases"]
    assert list(releases)[-1] == yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())["version"]


def test_a_scenario_types_the_commands_of_each_guide():
    guides = re.findall(r"\(docs/(.*?)\)", PAGES[0].read_text().split("| Guides |")[1].split("\n\n")[0])
    tests = "".join(path.read_text() for path in CHECKOUT.glob("extensions/molecule/*/tests/*.py"))
    assert len(guides) > 10
    assert [name for name in guides if not re.search(rf'(sections|guide)\("{name}"', tests)] == []
